"""What a model family provides. Each is the module `families/<name>.py`, exposing `FAMILY`."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cardio_tune.models.candidate import Params
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph
from cardio_tune.scoring.metrics import Floats


class Scorer(Protocol):
    """A fitted learner. Its score is a logit, or a margin that calibration turns into one."""

    def score(self, x: NDArray[np.float32]) -> Floats:
        """Map (n_rows, d_features) to (n_rows,)."""

    def write(self, graph: Graph, x: str) -> str:
        """Add the same function to `graph`: float64 (n_rows, d_features) to (n_rows, 1)."""


FitFolds = Callable[[Sequence[Fold], Params, int], Sequence[Scorer]]


@dataclass(frozen=True)
class Family:
    """A kind of learner.

    Attributes:
        fit: Fits one scorer per fold, given the candidate's parameters and a seed.
        embeds_training_rows: Whether an export contains patients' rows.
        stacks_folds: Whether many folds at once cost much less than one at a time.
    """

    fit: FitFolds
    embeds_training_rows: bool = False
    stacks_folds: bool = False


def load_family(name: str) -> Family:
    """Import a family, and with it its library, only when it is first needed."""
    return importlib.import_module(f"cardio_tune.models.families.{name}").FAMILY


def fold_by_fold(fit_one: Callable[[Fold, Params, int], Scorer]) -> FitFolds:
    return lambda folds, params, seed: [fit_one(fold, params, seed) for fold in folds]


def positive_weight(fold: Fold, params: Params) -> float:
    """Return what a positive row counts for, when a negative row counts for 1."""
    if params.get("class_weight", "none") == "none":
        return 1.0
    n_positive = int(fold.y.sum())
    return (len(fold.y) - n_positive) / max(n_positive, 1)


def row_weights(fold: Fold, params: Params) -> Floats:
    """Return (n_training,) weights with a mean of 1."""
    weights = np.where(fold.y == 1, positive_weight(fold, params), 1.0)
    return weights / weights.mean()


def logit(risks: Floats, floor: float) -> Floats:
    """Return the log odds of risks held to between `floor` and 1 - `floor`."""
    risks = np.clip(risks, floor, 1 - floor)
    return np.log(risks / (1 - risks))
