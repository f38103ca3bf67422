"""Locating a dataset's files: beside its card, in CARDIO_TUNE_DATA, in the cache, or online."""

import hashlib
import logging
import os
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from cardio_tune.exceptions import CardioTuneError, InputError
from cardio_tune.inputs.beat_card import AnyCard, BeatCard
from cardio_tune.inputs.card import Card, Download, SourceFile

_LISTING = "SHA256SUMS.txt"
_logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("cardio-tune")


def is_on_this_machine(card: AnyCard, card_folder: Path) -> bool:
    if isinstance(card, Card):
        return all(_locate(file, card_folder) for file in card.files)
    if card.checksums_sha256 is None:
        return True
    names = [name for it in (*card.records, *card.test_records) for name in _record_names(it)]
    return all(_locate(_database_file(card, name), card_folder) for name in (_LISTING, *names))


def record_files(card: BeatCard, card_folder: Path, names: Sequence[str]) -> list[list[SourceFile]]:
    """Return each record's header, signal and annotations, with their published checksums."""
    listing = fetch_file(_database_file(card, _LISTING, card.checksums_sha256), card_folder)
    sums = {name: checksum for checksum, name in map(str.split, listing.read_text().splitlines())}
    files = [_record_names(name) for name in names]
    if unknown := [name for group in files for name in group if name not in sums]:
        raise InputError(f"{listing} does not list {unknown[0]}. Correct the card's records.")
    return [[_database_file(card, name, sums[name]) for name in group] for group in files]


def fetch_file(file: SourceFile, card_folder: Path) -> Path:
    """Return the file, downloading it to the cache if it is not on this machine."""
    if (path := _locate(file, card_folder)) is not None:
        if not _matches(path, file):
            raise InputError(
                f"{path} is not the published file: its SHA-256 is not {file.sha256}. Replace it, "
                "or give `cardio-tune run` its path to search it as data of your own."
            )
        return path
    if not file.downloads:
        raise InputError(f"{card_folder / file.name} does not exist. Correct `files` in the card.")
    destination = cache_folder() / file.name
    failures = []
    for download in file.downloads:
        _logger.info("Downloading %s", download.url)
        try:
            _download(download, file, destination)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            failures.append(f"  {download.url}: {error}")
        else:
            return destination
    causes = "\n".join(failures)
    raise CardioTuneError(
        f"Could not download {file.name}:\n{causes}\n"
        f"Get the file by hand and put it at {destination}, or in the folder that "
        f"CARDIO_TUNE_DATA names. Its SHA-256 must be {file.sha256}."
    )


def _record_names(record: str) -> list[str]:
    return [f"{record}.{suffix}" for suffix in ("hea", "dat", "atr")]


def _database_file(card: BeatCard, name: str, sha256: str | None = None) -> SourceFile:
    downloads = (Download(url=f"{card.url}/{name}"),) if card.url and sha256 else ()
    return SourceFile(name=str(Path(card.folder, name)), sha256=sha256, downloads=downloads)


def _locate(file: SourceFile, card_folder: Path) -> Path | None:
    folders = (card_folder, os.environ.get("CARDIO_TUNE_DATA"), cache_folder())
    paths = (Path(folder, file.name) for folder in folders if folder)
    return next((path for path in paths if path.is_file()), None)


def _download(download: Download, file: SourceFile, destination: Path) -> None:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as staging:
        # Publishers repack archives, so the checksum is the member's and not the archive's.
        fetched = pooch.retrieve(
            download.url,
            known_hash=None if download.member else file.sha256,
            fname="download",
            path=staging,
            processor=pooch.Unzip([download.member]) if download.member else None,
        )
        if not fetched:
            raise ValueError(f"the archive has no {download.member}")
        path = Path(fetched[0] if download.member else fetched)
        if not _matches(path, file):
            raise ValueError("the file in the archive has another SHA256 hash")
        path.replace(destination)


def _matches(path: Path, file: SourceFile) -> bool:
    return file.sha256 is None or hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256
