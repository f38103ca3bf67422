"""Running a search's jobs on Ray Tune.

Each Tune trial is a lane: one actor, which keeps its imports and folds and is fed batch after
batch. Tune places the lanes and replaces those that die. A step is one job, so each result
reaches the store as it finishes, and a lost worker costs only the job that it was on.

A trial per batch with `reuse_actors` would be simpler, but Tune gives a freed actor to any trial
that is still waiting for its own and discards the one that was starting. With short batches the
second worker then never comes up.
"""

import contextlib
import os
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from unittest import mock

import ray
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.search import Searcher

from cardio_tune.cluster.layout import Layout
from cardio_tune.cluster.quiet import silenced
from cardio_tune.exceptions import InputError, SearchError
from cardio_tune.search.evaluation import Evaluator, Job, Result
from cardio_tune.search.run import TOO_SLOW, Search

# Ray Train starts anew for each fit, up to eight times for a candidate with a generator.
_TRAIN_START_SECONDS = 8 * 25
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


class _Worker(tune.Trainable):
    def setup(  # type: ignore[override]
        self, config: dict[str, Any], evaluator: Evaluator, layout: Layout, scratch: str
    ) -> None:
        context = evaluator.context
        if layout.n_workers > 1:
            from cardio_tune.cluster.distributed import RayTrainer

            trainer = RayTrainer(layout.n_workers, layout.has_gpus, scratch)
            context = replace(context, n_threads=layout.n_workers, trainer=trainer)
        elif layout.has_gpus:
            import torch

            context = replace(context, use_gpu=torch.cuda.is_available())
        self._evaluator = replace(evaluator, context=context)
        self._jobs: deque[Job] = deque()

    def add_jobs(self, jobs: Sequence[Job]) -> None:
        self._jobs.extend(jobs)

    def step(self) -> dict[str, Any]:
        if not self._jobs:
            time.sleep(0.02)
            return {}
        return {"result": self._evaluator.evaluate(self._jobs.popleft())}


@dataclass
class _Lane:
    """A worker's unfinished jobs, and since when the first has been running."""

    actor: Any
    jobs: deque[Job] = field(default_factory=deque)
    since: float = field(default_factory=time.monotonic)
    is_killed: bool = False

    def kill(self) -> None:
        if not self.is_killed:
            self.is_killed = True
            ray.kill(self.actor)


class _Dispatcher(tune.Callback):
    """Passes jobs and results between Tune and the search, and enforces the time limits."""

    def __init__(self, search: Search, layout: Layout, on_step: Callable[[], None]) -> None:
        self._allowance = _TRAIN_START_SECONDS if layout.n_workers > 1 else 0
        self.failure: BaseException | None = None
        self._search = search
        self._on_step = on_step
        self._lanes: dict[str, _Lane] = {}
        self._n_failed_starts = 0

    def __reduce__(self) -> tuple[Any, ...]:
        # Tune pickles its callbacks to disk, and the search holds patients' rows.
        return tune.Callback, ()

    def on_trial_start(self, iteration: int, trials: Any, trial: Trial, **info: Any) -> None:
        self._n_failed_starts = 0
        lane = self._lanes[trial.trial_id] = _Lane(trial.temporary_state.ray_actor)
        self._feed(lane)

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Trial, result: dict[str, Any], **info: Any
    ) -> None:
        lane = self._lanes[trial.trial_id]
        # Popped, or Tune would keep the arrays and write them into its own state.
        if (finished := result.pop("result", None)) is not None:
            lane.jobs.popleft()
            self._record(finished)
        self._feed(lane)

    def on_trial_error(self, iteration: int, trials: Any, trial: Trial, **info: Any) -> None:
        cause = str(trial.get_error()).strip().rpartition("\n")[2][:200]
        lane = self._lanes.pop(trial.trial_id, None)
        if lane is None:
            self._n_failed_starts += 1
            if self._n_failed_starts > 2 * self._search.planner.n_workers:
                self.failure = SearchError(f"Ray's workers do not start: {cause}")
        elif lane.jobs and not self._is_over():
            lost, *unstarted = lane.jobs
            self._search.planner.give_back(unstarted)
            error = TOO_SLOW if lane.is_killed else f"its worker was lost: {cause}"
            seconds = time.monotonic() - lane.since
            self._record(Result(lost.candidate, "failed", error=error, seconds=seconds))

    def on_step_end(self, iteration: int, trials: Any, **info: Any) -> None:
        overdue = time.monotonic() - self._search.budget.seconds_per_candidate - self._allowance
        for lane in self._lanes.values():
            if lane.since < overdue:
                lane.kill()
        self._on_step()

    def stop_if_over(self) -> bool:
        if is_over := self._is_over():
            # Tune would ask each actor to stop and wait for it, which a busy one ignores.
            for lane in self._lanes.values():
                lane.kill()
        return is_over

    def _is_over(self) -> bool:
        search = self._search
        is_late = time.monotonic() >= search.deadline
        return is_late or self.failure is not None or search.planner.is_finished

    def _feed(self, lane: _Lane) -> None:
        if not lane.jobs and not self._is_over() and (jobs := self._search.planner.next_batch()):
            lane.jobs.extend(jobs)
            # An actor takes its caller's calls in order, so this comes before Tune's next step.
            lane.actor.add_jobs.remote(jobs)
        lane.since = time.monotonic()

    def _record(self, result: Result) -> None:
        try:
            self._search.record(result)
        except Exception as error:
            # Tune would wrap it in an error of its own, or blame the trial and carry on.
            self.failure = error


class _EndlessSearcher(Searcher):
    """Has a trial for every free place. Its candidates come from the dispatcher."""

    def suggest(self, trial_id: str) -> dict[str, Any]:
        return {"lane": trial_id}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Do nothing: results reach the search one by one."""


class _Stopper(tune.Stopper):
    def __init__(self, dispatcher: _Dispatcher) -> None:
        self._dispatcher = dispatcher

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self._dispatcher.stop_if_over()


def run_on_tune(search: Search, workers_per_trial: int, on_step: Callable[[], None]) -> None:
    """Run the search on the connected Ray until it ends."""
    resources = ray.cluster_resources()
    if workers_per_trial == 1 and search.is_small_table:
        resources.pop("GPU", None)
    if workers_per_trial > 1 and sum(node["Alive"] for node in ray.nodes()) > 1:
        raise InputError(
            "--workers-per-trial needs a Ray of one machine, and this one has several."
        )
    layout = Layout.of(resources, workers_per_trial)
    search.planner.n_workers = layout.n_lanes
    dispatcher = _Dispatcher(search, layout, on_step)
    with (
        mock.patch.dict(os.environ, _ENVIRONMENT),
        tempfile.TemporaryDirectory(prefix="cardio-tune-") as scratch,
        _orderly_interrupt(dispatcher),
        silenced("ray"),
    ):
        worker = tune.with_parameters(
            _Worker, evaluator=search.evaluator, layout=layout, scratch=scratch
        )
        tune.Tuner(
            tune.with_resources(worker, tune.PlacementGroupFactory([dict(layout.resources)])),
            tune_config=tune.TuneConfig(
                search_alg=_EndlessSearcher(),
                num_samples=-1,
                max_concurrent_trials=search.planner.n_workers,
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
