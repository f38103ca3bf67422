"""Stand-ins that go wrong inside the workers."""

import os
import signal
from dataclasses import dataclass

from cardio_tune.search.evaluation import Evaluator


@dataclass(frozen=True)
class FaultyEvaluator(Evaluator):
    """Its tree candidates fail."""

    fault: str = ""

    def _fit(self, candidate, *rest):
        if candidate.family == "tree":
            if self.fault == "raise":
                raise MemoryError("no room")
            if self.fault == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.fault == "freeze":
                os.kill(os.getpid(), signal.SIGSTOP)
            if self.fault == "spin":
                # One call into C that never lets go of the interpreter lock.
                sum(range(10**15))
        return super()._fit(candidate, *rest)
