"""Running a search's jobs on Ray Tune.

A Tune trial is a batch of jobs on a reused actor, and each of its steps is one job. So every
result reaches the store as it finishes, and a lost worker costs only the job that it was on.
"""

import contextlib
import logging
import os
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import ray
from ray import tune
from ray.tune.experiment import Trial as TuneTrial
from ray.tune.search import Searcher

from cardio_tune.search.evaluation import Evaluator, Job, Result
from cardio_tune.search.run import TOO_SLOW, Search

_ENVIRONMENT = {
    "RAY_AIR_NEW_OUTPUT": "0",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_FORCE_TRIAL_CLEANUP_S": "0",
    # The store is the record, so Tune's own state is never read back.
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "0",
}


@dataclass(frozen=True, repr=False)
class _Batch:
    """Hides jobs from Tune, which would flatten and format a plain list for every trial."""

    jobs: Sequence[Job]


class _Worker(tune.Trainable):
    def setup(self, config: dict[str, Any], evaluator: Evaluator) -> None:  # type: ignore[override]
        self._evaluator = evaluator
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._jobs = deque(new_config["batch"].jobs)
        return True

    def step(self) -> dict[str, Any]:
        if not self._jobs:
            # An empty batch waits for work. Tune would end an actor that had no trial, and
            # its successor would have to import every library and build its folds again.
            time.sleep(0.02)
            return {}
        return {"result": self._evaluator.evaluate(self._jobs.popleft()), "done": not self._jobs}


@dataclass
class _Assignment:
    """A Tune trial's unfinished jobs, and since when the first has been running."""

    jobs: deque[Job]
    n_events_before: int
    trial: TuneTrial | None = None
    since: float = field(default_factory=time.monotonic)
    is_killed: bool = False

    def kill(self) -> None:
        actor = self.trial.temporary_state.ray_actor if self.trial else None
        if actor is not None and not self.is_killed:
            self.is_killed = True
            ray.kill(actor)


class _Dispatcher(tune.Callback):
    """Passes jobs and results between Tune and the search, and enforces the time limits."""

    def __init__(self, search: Search, on_step: Callable[[], None]) -> None:
        self.search = search
        self.failure: BaseException | None = None
        self._on_step = on_step
        self._assignments: dict[str, _Assignment] = {}
        self._n_events = 0

    def __reduce__(self) -> tuple[Any, ...]:
        # Tune pickles its callbacks to disk, and the search holds patients' rows.
        return tune.Callback, ()

    @property
    def must_stop(self) -> bool:
        return self.failure is not None or time.monotonic() >= self.search.deadline

    def assign(self, trial_id: str) -> _Batch | None:
        if self.must_stop or self.search.planner.is_finished:
            return None
        jobs = self.search.planner.next_batch()
        self._assignments[trial_id] = _Assignment(deque(jobs), self._n_events)
        return _Batch(jobs)

    def has_waited_enough(self, trial_id: str) -> bool:
        assignment = self._assignments[trial_id]
        has_news = self._n_events > assignment.n_events_before or self.search.planner.is_finished
        return not assignment.jobs and has_news

    def on_trial_start(self, iteration: int, trials: Any, trial: TuneTrial, **info: Any) -> None:
        assignment = self._assignments[trial.trial_id]
        assignment.trial, assignment.since = trial, time.monotonic()

    def on_trial_result(
        self, iteration: int, trials: Any, trial: TuneTrial, result: dict[str, Any], **info: Any
    ) -> None:
        assignment = self._assignments[trial.trial_id]
        assignment.since = time.monotonic()
        # Popped, or Tune would keep every trial's arrays in memory.
        if (finished := result.pop("result", None)) is not None:
            assignment.jobs.popleft()
            self._record(finished)

    def on_trial_complete(self, iteration: int, trials: Any, trial: TuneTrial, **info: Any) -> None:
        del self._assignments[trial.trial_id]

    def on_trial_error(self, iteration: int, trials: Any, trial: TuneTrial, **info: Any) -> None:
        assignment = self._assignments.pop(trial.trial_id)
        if not assignment.jobs or self.must_stop:
            return
        lost, *unstarted = assignment.jobs
        self.search.planner.give_back(unstarted)
        cause = TOO_SLOW if assignment.is_killed else f"its worker was lost: {_last_line(trial)}"
        seconds = time.monotonic() - assignment.since
        self._record(Result(lost.candidate, "failed", error=cause, seconds=seconds))

    def on_step_end(self, iteration: int, trials: Any, **info: Any) -> None:
        overdue = time.monotonic() - self.search.budget.seconds_per_candidate
        for assignment in self._assignments.values():
            if assignment.since < overdue:
                assignment.kill()
        self._on_step()

    def kill_all(self) -> None:
        for assignment in self._assignments.values():
            assignment.kill()

    def _record(self, result: Result) -> None:
        self._n_events += 1
        try:
            self.search.record(result)
        except Exception as error:
            # Tune would wrap it in an error of its own, or blame the trial and carry on.
            self.failure = error


class _Suggester(Searcher):
    def __init__(self, dispatcher: _Dispatcher) -> None:
        super().__init__()
        self._dispatcher = dispatcher

    def suggest(self, trial_id: str) -> Any:
        batch = self._dispatcher.assign(trial_id)
        return Searcher.FINISHED if batch is None else {"batch": batch}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Do nothing: results reach the search one by one, through the dispatcher."""


class _Stopper(tune.Stopper):
    def __init__(self, dispatcher: _Dispatcher) -> None:
        self._dispatcher = dispatcher

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return self._dispatcher.has_waited_enough(trial_id)

    def stop_all(self) -> bool:
        if must_stop := self._dispatcher.must_stop:
            # Tune asks an actor to stop and waits for it, which a busy one would ignore.
            self._dispatcher.kill_all()
        return must_stop


def run_on_tune(search: Search, on_step: Callable[[], None]) -> None:
    """Run the search on the connected Ray until it ends, a job on every CPU."""
    search.planner.n_workers = max(1, int(ray.cluster_resources().get("CPU", 1)))
    dispatcher = _Dispatcher(search, on_step)
    with (
        mock.patch.dict(os.environ, _ENVIRONMENT),
        tempfile.TemporaryDirectory(prefix="cardio-tune-") as scratch,
        _orderly_interrupt(dispatcher),
        _silenced("ray"),
    ):
        tune.Tuner(
            tune.with_parameters(_Worker, evaluator=search.evaluator),
            tune_config=tune.TuneConfig(
                search_alg=_Suggester(dispatcher),
                num_samples=-1,
                max_concurrent_trials=search.planner.n_workers,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="search",
                storage_path=scratch,
                callbacks=[dispatcher],
                stop=_Stopper(dispatcher),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()
    if dispatcher.failure is not None:
        raise dispatcher.failure


@contextlib.contextmanager
def _orderly_interrupt(dispatcher: _Dispatcher) -> Iterator[None]:
    """Let the first Ctrl-C end the trials and free their actors before it is raised."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        dispatcher.failure = KeyboardInterrupt()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextlib.contextmanager
def _silenced(name: str) -> Iterator[None]:
    """Keep Tune's reports of failed trials off the terminal; the leaderboard has them."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _last_line(trial: TuneTrial) -> str:
    error = trial.get_error()
    return str(error).strip().rpartition("\n")[2][:200]
