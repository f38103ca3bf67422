import functools
import hashlib
import http.server
import threading
import zipfile

import pytest

from cardio_tune import CardioTuneError, InputError
from cardio_tune.datasets.files import cache_folder, fetch_file
from cardio_tune.inputs.card import Download, SourceFile
from tests.ecg import simulate_ecg, write_record
from tests.helpers import CLEVELAND_CSV, cli

CONTENT = CLEVELAND_CSV.read_bytes()
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("CARDIO_TUNE_DATA", raising=False)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def server(served):
    (served / "good.csv").write_bytes(CONTENT)
    (served / "edited.csv").write_bytes(CONTENT[:-2])
    with zipfile.ZipFile(served / "both.zip", "w") as archive:
        archive.write(served / "good.csv", "good.csv")
        archive.write(served / "edited.csv", "edited.csv")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def table_from(server, *sources):
    downloads = tuple(Download(url=f"{server}/{path}", member=member) for path, member in sources)
    return SourceFile(name="table.csv", sha256=SHA256, downloads=downloads)


@pytest.mark.parametrize("source", [("good.csv", None), ("both.zip", "good.csv")])
def test_a_mirror_is_tried_and_the_file_is_then_cached(server, tmp_path, source):
    path = fetch_file(table_from(server, ("gone.csv", None), source), tmp_path)
    assert path.read_bytes() == CONTENT
    assert fetch_file(table_from(server, ("gone.csv", None)), tmp_path) == path


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (("gone.csv", None), "404"),
        (("edited.csv", None), "SHA256"),
        (("both.zip", "edited.csv"), "SHA256"),
        (("both.zip", "other.csv"), "has no other.csv"),
        (("good.csv", "good.csv"), "not a zip"),
    ],
)
def test_a_failed_download_keeps_nothing_and_says_where_the_file_goes(
    server, tmp_path, source, cause
):
    with pytest.raises(CardioTuneError, match=cause) as error:
        fetch_file(table_from(server, source), tmp_path)
    assert f"put it at {cache_folder() / 'table.csv'}" in str(error.value)
    assert list(cache_folder().iterdir()) == []


def test_an_edited_local_copy_is_refused(server, tmp_path, monkeypatch):
    (tmp_path / "table.csv").write_bytes(CONTENT[:-2])
    monkeypatch.setenv("CARDIO_TUNE_DATA", str(tmp_path))
    with pytest.raises(InputError, match="not the published file"):
        fetch_file(table_from(server, ("good.csv", None)), tmp_path / "cards")


def test_fetch_and_show_follow_a_card(server, tmp_path):
    card = tmp_path / "mine.yaml"
    card.write_text(
        "extends: cleveland\nname: mine\n"
        f"files: [{{name: t.csv, sha256: {SHA256}, downloads: [{{url: '{server}/good.csv'}}]}}]"
    )
    assert "not on this machine" in cli("datasets", "show", card).stdout
    assert cli("datasets", "fetch", card).stdout.strip() == str(cache_folder() / "t.csv")
    assert "303 rows, 46% positive" in cli("datasets", "show", card).stdout


def test_records_are_downloaded_against_their_databases_checksums(server, served, tmp_path):
    write_record(served / "r1", *simulate_ecg(0, n_beats=30))
    files = sorted(served.glob("r1.*"))
    listing = "".join(f"{hashlib.sha256(it.read_bytes()).hexdigest()} {it.name}\n" for it in files)
    (served / "SHA256SUMS.txt").write_text(listing)
    card = tmp_path / "db.yaml"
    card.write_text(
        f"extends: mitbih\nfolder: db\nrecords: [r1]\nurl: {server}\n"
        f"checksums_sha256: '{hashlib.sha256(listing.encode()).hexdigest()}'"
    )
    assert cli("datasets", "fetch", card).stdout.strip() == str(cache_folder() / "db/r1.hea")
    assert "30 beats of 1 records" in cli("datasets", "show", card).stdout
