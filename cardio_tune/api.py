"""The verbs. The command line only wraps them.

Each imports what it needs when it is called, so that predicting never loads a training library
and reading a leaderboard does not load pandas.
"""

from __future__ import annotations

import contextlib
import logging
import math
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from cardio_tune.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cardio_tune.bundle.model import Model
    from cardio_tune.inputs.table import TableSource
    from cardio_tune.search.run import Search
    from cardio_tune.search.summary import Summary
    from cardio_tune.store.board import StoreLocation

PathLike = str | os.PathLike[str]
Names = str | Sequence[str]

# With less time than this left, Ray's workers would not be up before the deadline.
_MIN_RAY_SECONDS = 4.0
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}
_logger = logging.getLogger(__name__)
_clock = time.monotonic
_session: ContextVar[contextlib.ExitStack | None] = ContextVar("session", default=None)
_finished_searches: ContextVar[list[Callable[[], None]] | None] = ContextVar("done", default=None)


@contextlib.contextmanager
def one_command() -> Iterator[None]:
    """Count the runs in a block as one: if it is interrupted, none repeats its `trials`."""
    closers: list[Callable[[], None]] = []
    token = _finished_searches.set(closers)
    try:
        with session():
            yield
    except KeyboardInterrupt:
        closers.clear()
        raise
    finally:
        _finished_searches.reset(token)
        for close in closers:
            close()


@contextlib.contextmanager
def session() -> Iterator[contextlib.ExitStack]:
    """Share one Ray among the runs in a `with` block. It starts when the first needs it."""
    if (stack := _session.get()) is not None:
        yield stack
        return
    with contextlib.ExitStack() as stack:
        stack.callback(_session.reset, _session.set(stack))
        yield stack


def run(
    dataset: TableSource,
    *,
    time: str | float | None = None,
    trials: int | None = None,
    families: Names | None = None,
    metric: str = "log_loss",
    seed: int = 0,
    test_size: float = 0.2,
    space: PathLike | None = None,
    threshold: str | float | None = None,
    name: str | None = None,
    target: str | None = None,
    positive: Names | int | None = None,
    group: str | None = None,
    drop: Names = (),
    keep: Names = (),
    store: StoreLocation = None,
    progress: bool = True,
) -> Summary:
    """Search a dataset, adding to its leaderboard, and return the leaderboard.

    Args:
        dataset: A built-in name, a CSV file, a card (`.yaml`) or a DataFrame.
        time: Seconds, or text such as `90s`, `10m` or `2h`. Without it or `trials`, a minute for
            a small table and five for a large one.
        trials: How many candidates to add, pruned ones included.
        families: The model families to search; all by default.
        metric: What ranks the candidates.
        seed: Fixes the split, the folds and the sampler.
        test_size: The share of rows that is sealed away, from 0 to 0.9.
        space: A YAML file that overrides search ranges.
        threshold: `f2`, `cost:RATIO` or a probability. By default the leaderboard's, the card's
            or 0.5.
        name: The leaderboard's name; by default the dataset's or the file's.
        target, positive, group, drop, keep: For a table of your own: the outcome column, its
            values that mean disease, the patient id, columns to leave out, and columns to use
            although they look like an id or a leak.
        store: The folder of leaderboards; by default CARDIO_TUNE_STORE or `./cardio-runs`.
        progress: Whether to describe the data and show progress on standard error.

    Raises:
        InputError: The data or an option cannot be used.
        SearchError: Every searched candidate failed.
    """
    started = _clock()
    seconds = None if time is None else _parse_duration(time)
    _check_numbers(trials, seed, test_size)

    from cardio_tune.datasets.dataset import load_dataset
    from cardio_tune.datasets.inference import Roles
    from cardio_tune.report.datasets import describe_roles, describe_rows
    from cardio_tune.report.text import console
    from cardio_tune.scoring.objective import Objective
    from cardio_tune.scoring.splits import make_split
    from cardio_tune.search.run import Budget, Search
    from cardio_tune.search.setup import open_board
    from cardio_tune.search.space import LARGE_ROWS, load_spaces
    from cardio_tune.store.board import Store

    data = load_dataset(dataset, Roles.parse(target, positive, group, drop, keep))
    board = Store(store).board(data.card.name if name is None else name)
    chosen_rule = board.chosen_threshold_rule() if threshold is None else str(threshold)
    objective = Objective(metric, data.card.threshold if chosen_rule is None else chosen_rule)
    split = make_split(data.labels, data.patients, data.sites, test_size, seed)
    n_rows = len(split.development)
    if isinstance(families, str):
        families = [family.strip() for family in families.split(",")]
    spaces = load_spaces(n_rows, families, None if space is None else Path(space))
    if seconds is None and trials is None:
        seconds = 300 if n_rows > LARGE_ROWS else 60
    open_board(board, data, split, objective, seed, test_size)
    if chosen_rule is not None:
        board.choose_threshold_rule(chosen_rule)
    if progress:
        console(stderr=True).print(*describe_rows(data), *describe_roles(data.card), sep="\n")
    search = Search(board, data, split, spaces, Budget(started, seconds, trials))
    _execute(search, progress)
    summary = search.finish()
    if (finished := _finished_searches.get()) is None:
        search.close_run()
    else:
        finished.append(search.close_run)
    search.raise_if_all_failed()
    return summary


@overload
def leaderboard(name: str, *, all: bool = False, store: StoreLocation = None) -> Summary: ...
@overload
def leaderboard(
    name: None = None, *, all: bool = False, store: StoreLocation = None
) -> list[Summary]: ...
def leaderboard(
    name: str | None = None, *, all: bool = False, store: StoreLocation = None
) -> Summary | list[Summary]:
    """Return a leaderboard, as `leaderboard NAME --json` prints it, or a list of them all.

    Args:
        all: List every complete candidate, and not only each family's best.
    """
    from cardio_tune.search.summary import read_summary
    from cardio_tune.store.board import Store

    opened = Store(store)
    if name is not None:
        return read_summary(opened.existing_board(name), all)
    return [read_summary(opened.board(each), all) for each in opened.names()]


def pull(
    name: str, out: PathLike, *, model: str | None = None, store: StoreLocation = None
) -> Path:
    """Write a leaderboard's champion, or the row that `model` names, to the folder `out`."""
    from cardio_tune.bundle.folder import MODEL_CARD, write_folder
    from cardio_tune.report.model_card import model_card
    from cardio_tune.search.pull import gather_model
    from cardio_tune.store.board import Store

    manifest, files = gather_model(Store(store).existing_board(name), model)
    write_folder(Path(out), manifest, files | {MODEL_CARD: model_card(manifest).encode()})
    return Path(out)


def pull_all(out: PathLike, *, store: StoreLocation = None) -> list[Path]:
    """Write every leaderboard's champion to `out/<name>`."""
    from cardio_tune.store.board import Store

    opened = Store(store)
    if not (names := opened.names()):
        raise opened.empty_error()
    return [pull(name, Path(out, name), store=store) for name in names]


def load(folder: PathLike) -> Model:
    """Load a pulled model, checking every file against its checksum."""
    from cardio_tune.bundle.model import Model

    return Model(Path(folder))


def predict(model: PathLike, patients: TableSource) -> pd.DataFrame:
    """Score a CSV file, a DataFrame or a built-in dataset; see `Model.predict`."""
    from cardio_tune.datasets.dataset import open_source

    return load(model).predict(open_source(patients)[0])


def evaluate(
    model: PathLike,
    patients: TableSource,
    *,
    target: str | None = None,
    include_training_rows: bool = False,
) -> dict[str, Any]:
    """Score a pulled model on labelled rows.

    Rows that the model is known to have been trained on are left out and counted.

    Args:
        target: The outcome column, if it is not named as it was in training.

    Returns:
        `rows`, `metrics`, their 95% `intervals`, the `threshold`, and the counts
        `rows_trained_on` and `rows_unlabelled` of the rows left out. The first is None if
        training rows were not looked for or cannot be recognised.
    """
    from cardio_tune.datasets.dataset import apply_card, open_source
    from cardio_tune.datasets.overlap import training_rows
    from cardio_tune.scoring.intervals import interval_weights, score_intervals
    from cardio_tune.scoring.metrics import point_scores

    loaded = load(model)
    card, threshold = loaded.manifest.card, loaded.manifest.threshold
    if target is not None:
        outcome = card.outcome.model_copy(update={"name": target, "aliases": ()})
        card = card.model_copy(update={"outcome": outcome})
    table, _ = open_source(patients)
    data = apply_card(table, card)
    was_trained = training_rows(loaded.manifest, data)
    is_checked = was_trained is not None and not include_training_rows
    scored = ~was_trained if was_trained is not None and is_checked else data.labels >= 0
    if not scored.any():
        raise InputError(
            f"The model was trained on every row of {table.source}, so a score on them would "
            "flatter it. Give it other patients, or pass --include-training-rows."
        )
    labels, risks = data.labels[scored], loaded.risks(data.values[scored])[None]
    weights = interval_weights(data.patients[scored])
    return {
        "rows": len(labels),
        "rows_trained_on": int((~scored).sum()) if is_checked else None,
        "rows_unlabelled": data.n_unlabelled,
        "threshold": threshold,
        "metrics": point_scores(labels, risks, threshold),
        "intervals": score_intervals(labels, risks, weights, threshold),
    }


def _execute(search: Search, is_shown: bool) -> None:
    from cardio_tune.cluster.local import local_ray
    from cardio_tune.report.progress import Progress

    search.open()
    with Progress(search, is_shown) as progress, session() as stack:
        progress.update()
        if search.planner.is_finished:
            return
        if search.deadline - _clock() < _MIN_RAY_SECONDS:
            _logger.warning("Too little time is left to start the search; give --time more.")
            return
        stack.enter_context(local_ray())
        from cardio_tune.cluster.tuner import run_on_tune

        run_on_tune(search, progress.update)


def _parse_duration(duration: str | float) -> float:
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([smh]?)\s*", str(duration).lower())
    if match is None or not 0 < float(match[1]) < math.inf:
        raise InputError(f"--time must be above 0, like 90s, 10m or 2h, but got {duration!r}.")
    return float(match[1]) * _SECONDS[match[2]]


def _check_numbers(trials: int | None, seed: int, test_size: float) -> None:
    if trials is not None and (isinstance(trials, float) or not 0 <= trials <= 1_000_000):
        raise InputError(f"--trials must be a whole number up to a million, but got {trials}.")
    if isinstance(seed, float) or not 0 <= seed < 2**31:
        raise InputError(f"--seed must be from 0 to {2**31 - 1}, but got {seed}.")
    if not 0 <= test_size <= 0.9:
        raise InputError(f"--test-size must be from 0 to 0.9, but got {test_size}.")
