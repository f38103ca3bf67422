"""The files of a pulled model, written and read back against their checksums."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cardio_tune.exceptions import InputError
from cardio_tune.inputs.beat_card import AnyCard
from cardio_tune.inputs.documents import Document, parse

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MODEL_CARD = "MODEL_CARD.md"
GRAPH = "model.onnx"
PREPROCESSING = "preprocessing.safetensors"
WEIGHTS = "weights.safetensors"


class MemberEntry(Document):
    """A member of the model. Its files are named `<id>.<part>`."""

    id: str
    family: str
    params: dict[str, Any]


class TrainingTable(Document):
    """Enough to tell the training table again, and nothing about any patient.

    Attributes:
        fingerprint: A hash of the whole table.
        test_rows: Positions, from 0, of the labelled rows that were held out.
    """

    fingerprint: str
    n_rows: int
    test_rows: tuple[int, ...]


class Manifest(Document):
    """What a pulled model is. Its risk is the mean of its members' risks."""

    leaderboard: str
    model: str
    card: AnyCard
    threshold: float | None
    members: tuple[MemberEntry, ...]
    embeds_training_rows: bool
    scores: dict[str, Any]
    training_table: TrainingTable
    versions: dict[str, str]


def write_folder(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    """Write a model into a new or empty folder, or over an earlier pulled model."""
    outdated = _files_to_replace(folder)
    content = manifest.model_dump(mode="json") | {
        "format_version": FORMAT_VERSION,
        "checksums": {name: _sha256(data) for name, data in files.items()},
    }
    content["manifest_checksum"] = _content_checksum(content)
    files = {**files, MANIFEST: json.dumps(content, indent=1).encode()}
    folder.mkdir(parents=True, exist_ok=True)
    # Staged first, so that a full disk leaves the earlier model whole.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".pull-") as staging:
        for name, data in files.items():
            Path(staging, name).write_bytes(data)
        for name in files:
            Path(staging, name).replace(folder / name)
    for name in outdated - files.keys():
        (folder / name).unlink()


def read_folder(folder: Path) -> tuple[Manifest, dict[str, bytes]]:
    """Return the manifest and the files that it lists, refusing any that has changed."""
    content = _read_manifest(folder)
    if content["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"{folder} has model format {content['format_version']}, and this cardio-tune "
            f"reads format {FORMAT_VERSION}. Upgrade cardio-tune."
        )
    if content.pop("manifest_checksum", None) != _content_checksum(content):
        raise _damaged(folder / MANIFEST)
    del content["format_version"]
    files = {}
    for name, checksum in content.pop("checksums").items():
        path = folder / name
        files[name] = path.read_bytes() if path.is_file() else b""
        if _sha256(files[name]) != checksum:
            raise _damaged(path)
    return parse(Manifest, content, str(folder / MANIFEST)), files


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} is not a pulled model: it has no {MANIFEST}. "
            "Make one with `cardio-tune pull NAME --out DIR`."
        )
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise _damaged(path) from error
    if not isinstance(content, dict) or not {"format_version", "checksums"} <= content.keys():
        raise _damaged(path)
    return content


def _files_to_replace(folder: Path) -> set[str]:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    present = {path.name for path in folder.glob("[!.]*")}
    if not present:
        return set()
    try:
        return present & set(_read_manifest(folder)["checksums"])
    except InputError as error:
        raise InputError(
            f"{folder} holds files that are not a pulled model. Give --out a new or empty folder."
        ) from error


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is missing, damaged or altered: it fails its checksum. Pull the model again."
    )


def _content_checksum(content: Mapping[str, Any]) -> str:
    return _sha256(json.dumps(content).encode())


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
