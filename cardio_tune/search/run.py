"""One run of a search: jobs go out, and results come back into the store."""

import functools
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from cardio_tune.bundle.folder import GRAPH, PREPROCESSING
from cardio_tune.bundle.member import Member
from cardio_tune.datasets.dataset import Dataset
from cardio_tune.exceptions import SearchError
from cardio_tune.models.candidate import reference
from cardio_tune.models.family import Context
from cardio_tune.models.folds import Development
from cardio_tune.scoring.intervals import bootstrap_weights
from cardio_tune.scoring.metrics import Floats, to_risks
from cardio_tune.scoring.splits import Split
from cardio_tune.search.evaluation import Evaluator, Job, Result
from cardio_tune.search.planners import CountedPlanner, Planner, TimedPlanner
from cardio_tune.search.setup import claim_run
from cardio_tune.search.space import LARGE_ROWS, Space
from cardio_tune.search.study import FamilyStudy
from cardio_tune.search.summary import Summary, summarise, winners
from cardio_tune.store.board import Board, Snapshot
from cardio_tune.store.records import Export, Trial

TOO_SLOW = "stopped at the time limit for one candidate"
_OPENING_FAMILY = "logistic"
_OPENING_SECONDS = 0.3


@dataclass(frozen=True)
class Budget:
    """When a run ends: after `seconds` from `started` (monotonic), or `n_trials`, or either."""

    started: float
    seconds: float | None
    n_trials: int | None

    def deadline(self, n_rows: int) -> float:
        """When searching must stop, to leave time for the summary and for stopping Ray."""
        return self.started + (self.seconds or math.inf) - (1.5 + n_rows / 40_000)

    @property
    def seconds_per_candidate(self) -> float:
        return 3600.0 if self.seconds is None else max(20.0, self.seconds / 3)


class Search:
    """A run on an open leaderboard. Whatever executes the jobs drives it.

    Only `record` touches the test rows, to store an export's risks on them. The evaluator and
    the planner, which make every choice, are never given them.
    """

    def __init__(
        self, board: Board, dataset: Dataset, split: Split, spaces: Sequence[Space], budget: Budget
    ) -> None:
        self.board = board
        self.budget = budget
        self.deadline = budget.deadline(len(dataset.labels))
        self.objective = board.objective()
        data = Development.of(dataset, split)
        self.evaluator = Evaluator(data, self.objective, Context(board.header.seed))
        self._test_values = dataset.values[split.test]

        self.trials = board.trials(board.snapshot())
        self._n_earlier = len(self.trials)
        self._run, n_other_runs = claim_run(board, budget.n_trials, [it.family for it in spaces])
        self._needs_reference = all(trial.kind != "reference" for trial in self.trials)
        self.planner = self._make_planner(spaces, board.header.seed + n_other_runs)

    @property
    def is_small_table(self) -> bool:
        data = self.evaluator.data
        return data.n_outputs == 1 and len(data.labels) <= LARGE_ROWS

    @property
    def added(self) -> list[Trial]:
        return self.trials[self._n_earlier :]

    @property
    def n_counted(self) -> int:
        """How many trials count towards `--trials`, an interrupted run's included."""
        return sum(trial.run == self._run.id for trial in self.trials)

    # One thread, as in the workers: several only contend on matrices of this size.
    @threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
    def open(self) -> None:
        """Fit the reference and the first logistic models here, so that no run ends empty."""
        started = time.monotonic()
        # A copy, so that its cache of folds is not sent to the workers.
        evaluator = replace(self.evaluator)
        if self._needs_reference:
            result = evaluator.evaluate(Job(reference(self.board.header.card)))
            if result.error is not None:
                raise SearchError(f"The reference model could not be fitted: {result.error}")
            self.record(result)
            if time.monotonic() - started < _OPENING_SECONDS:
                for job in self.planner.next_batch(only=_OPENING_FAMILY):
                    self.record(evaluator.evaluate(job))

    def record(self, result: Result) -> None:
        export = None
        if result.files is not None:
            member = Member(
                self.board.header.card, result.files[GRAPH], result.files[PREPROCESSING]
            )
            export = Export(result.files, member.risks(self._test_values), result.site_risks)
        candidate = result.candidate
        trial = Trial(
            id=candidate.id,
            family=candidate.family,
            kind=candidate.kind,
            params=candidate.params,
            state=result.state,
            losses=result.losses,
            n_repeats=len(result.logits),
            exported=export is not None,
            embeds_training_rows=result.embeds_training_rows,
            error=result.error,
            seconds=result.seconds,
            run=self._run.id,
            finished_at=time.time(),
        )
        self.board.add_trial(trial, result.logits, export)
        self.trials.append(trial)
        if trial.kind == "tuned":
            self.planner.tell(trial)

    def finish(self) -> Summary:
        """Write the summary, and remove the exports that have been beaten."""
        trials = self.board.trials(Snapshot(trials=tuple(self.trials), summary={}))
        summary = summarise(self.board, trials)
        self.board.add_snapshot(Snapshot(trials=tuple(trials), summary=summary))
        beaten = {it.id for it in trials if it.exported} - {it.id for it in winners(trials)}
        self.board.delete_exports(beaten)
        return summary

    def close_run(self) -> None:
        """From now on, the same request is a new run and not this one's continuation."""
        self.board.finish_run(self._run)

    def raise_if_all_failed(self) -> None:
        causes = Counter(trial.error for trial in self.added if trial.kind == "tuned")
        if None not in causes and causes.keys() - {TOO_SLOW}:
            raise SearchError(
                f"All {causes.total()} searched candidates failed. "
                f"The commonest cause: {causes.most_common(1)[0][0]}"
            )

    def _make_planner(self, spaces: Sequence[Space], seed: int) -> Planner:
        tuned = [trial for trial in self.trials if trial.kind == "tuned"]
        studies = [
            FamilyStudy(space, (it for it in tuned if it.family == space.family), seed)
            for space in spaces
        ]
        if self.budget.n_trials is None:
            return TimedPlanner(studies, self.deadline, functools.cache(self._resampled_losses))
        n_left = self.budget.n_trials - self.n_counted - self._needs_reference
        n_done = Counter(trial.family for trial in tuned if trial.run == self._run.id)
        return CountedPlanner(studies, n_left, n_done)

    @functools.cached_property
    def _weights(self) -> Floats:
        return bootstrap_weights(self.board.rows.patients, most=200, fewest=30)

    def _resampled_losses(self, trial_id: str) -> Floats:
        risks = to_risks(self.board.logits(trial_id))
        return self.objective.losses(self.board.rows.labels, risks, self._weights)
