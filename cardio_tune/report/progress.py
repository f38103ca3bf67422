"""The display of a running search, on standard error."""

import time
from types import TracebackType
from typing import Self

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar

from cardio_tune.report.text import console, metric_label, table
from cardio_tune.search.run import Search
from cardio_tune.search.summary import count_states, winners


class Progress:
    """A live table on a terminal; elsewhere, a line every ten seconds."""

    def __init__(self, search: Search, is_shown: bool) -> None:
        self._search = search
        self._console = console(stderr=True)
        self._console.quiet = not is_shown
        self._is_live = is_shown and (self._console.is_terminal or self._console.is_jupyter)
        # No refresh thread: Ray forks its processes while this is on screen.
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._next_update = 0.0

    def __enter__(self) -> Self:
        if self._is_live:
            self._live.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self._live.stop()

    def update(self) -> None:
        if time.monotonic() < self._next_update:
            return
        if self._is_live:
            self._live.update(self._render(), refresh=True)
        else:
            self._console.print(self._headline())
        self._next_update = time.monotonic() + (0.5 if self._is_live else 10)

    def _headline(self) -> str:
        search = self._search
        limit = f" of {search.budget.seconds:.0f}" if search.budget.seconds else ""
        leader = winners(search.trials)[0]
        return (
            f"{search.board.name}: {time.monotonic() - search.budget.started:.0f}{limit} s, "
            f"{len(search.trials):,} candidates, best {metric_label(search.objective.metric)} "
            f"{search.objective.signed(leader.loss):.4f} ({leader.slot})"
        )

    def _render(self) -> RenderableType:
        search, budget = self._search, self._search.budget
        shares = [search.n_counted / budget.n_trials if budget.n_trials else 0.0]
        if budget.seconds:
            shares.append((time.monotonic() - budget.started) / budget.seconds)
        label = metric_label(search.objective.metric)
        families = table("family", f"best {label}", "complete", "pruned", "failed", "")
        for study in search.planner.studies.values():
            families.add_row(
                study.family,
                f"{search.objective.signed(study.best.loss):.4f}" if study.best else "-",
                *map(str, count_states(study.trials).values()),
                "running" if study.n_running else " " * 7,
            )
        return Group(self._headline(), ProgressBar(1, max(shares), width=60), "", families)
