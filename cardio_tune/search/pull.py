"""Gathering a leaderboard row into the contents of a pulled folder."""

from cardio_tune._version import __version__
from cardio_tune.bundle.folder import Manifest, MemberEntry, TrainingTable
from cardio_tune.exceptions import InputError, unknown_name
from cardio_tune.search.summary import Row, Summary, read_summary
from cardio_tune.store.board import Board


def gather_model(board: Board, model: str | None) -> tuple[Manifest, dict[str, bytes]]:
    """Return the manifest and member files of a row, named by id or family, or the champion's."""
    summary = read_summary(board)
    row = _find_row(board, summary, model or summary["champion"])
    members = [it for it in summary["rows"] if it["model"] in row["members"]]
    scores = {key: row[key] for key in ("validation", "test", "test_interval")}
    if row["champion"]:
        scores["corrected"] = summary["corrected"]
    manifest = Manifest(
        leaderboard=board.name,
        model=row["model"],
        card=board.header.card,
        threshold=row["threshold"],
        members=tuple(
            MemberEntry(id=it["model"], family=it["family"], params=it["params"]) for it in members
        ),
        embeds_training_rows=row["embeds_training_rows"],
        scores=scores,
        training_table=TrainingTable(
            fingerprint=board.header.fingerprint,
            n_rows=summary["rows_development"] + summary["rows_test"],
            test_rows=tuple(board.rows.test_rows.tolist()),
        ),
        versions={"cardio-tune": __version__},
    )
    files = {
        f"{member}.{name}": content
        for member in row["members"]
        for name, content in board.export(member).files.items()
    }
    return manifest, files


def _find_row(board: Board, summary: Summary, model: str) -> Row:
    for row in summary["rows"]:
        if model == row["model"] or (model == row["family"] and row["kind"] == "tuned"):
            return row
    listed = [row["model"] for row in summary["rows"]]
    if any(trial.id == model for trial in board.trials(board.snapshot())):
        raise InputError(
            f"{model} is not the best of its family, so its weights were not kept. "
            f"These can be pulled: {', '.join(listed)}."
        )
    raise unknown_name("model", model, listed, board.name)
