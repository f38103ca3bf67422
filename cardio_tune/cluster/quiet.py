"""Keeping Ray's own reports off the terminal."""

import contextlib
import logging
from collections.abc import Iterator


@contextlib.contextmanager
def silenced(*names: str, level: int = logging.CRITICAL) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for logger in map(logging.getLogger, names):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(level)
        yield
