"""What several runs in one process share."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cardio_tune.cluster.local import LocalRay

_ray: ContextVar[LocalRay | None] = ContextVar("ray", default=None)
_closers: ContextVar[list[Callable[[], None]] | None] = ContextVar("closers", default=None)


@contextlib.contextmanager
def session() -> Iterator[LocalRay]:
    """Share one Ray among the runs in a `with` block. It starts when the first needs it."""
    from cardio_tune.cluster.local import LocalRay

    with contextlib.ExitStack() as stack:
        if (ray := _ray.get()) is None:
            ray = stack.enter_context(contextlib.closing(LocalRay()))
            stack.callback(_ray.reset, _ray.set(ray))
        yield ray


@contextlib.contextmanager
def one_command() -> Iterator[None]:
    """Count the runs in a block as one: if it is interrupted, none repeats its `trials`."""
    closers: list[Callable[[], None]] = []
    token = _closers.set(closers)
    try:
        with session():
            yield
    except KeyboardInterrupt:
        closers.clear()
        raise
    finally:
        _closers.reset(token)
        for close in closers:
            close()


def at_end_of_command(close: Callable[[], None]) -> None:
    if (closers := _closers.get()) is None:
        close()
    else:
        closers.append(close)
