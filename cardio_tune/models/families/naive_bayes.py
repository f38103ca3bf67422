"""Gaussian naive Bayes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Context, Family, fold_by_fold
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph
from cardio_tune.models.linear import LinearScorer
from cardio_tune.scoring.metrics import Floats


@dataclass(frozen=True)
class _QuadraticScorer:
    """The log odds of two Gaussians are linear in the features and their squares."""

    head: LinearScorer

    def score(self, x: NDArray[np.float32]) -> Floats:
        return self.head.score(np.hstack([x, np.square(x, dtype=np.float64)]))

    def write(self, graph: Graph, x: str) -> str:
        return self.head.write(graph, graph.op("Concat", x, graph.op("Mul", x, x), axis=1))


def _fit(fold: Fold, params: Params, context: Context) -> _QuadraticScorer:
    x = fold.x.astype(np.float64)
    smoothing = params["var_smoothing"] * (x.var(axis=0).max() or 1.0)
    coefficients, intercept = np.zeros(2 * x.shape[1]), 0.0
    for label, sign in ((0, -1), (1, 1)):
        rows = x[fold.y == label]
        mean, variance = rows.mean(axis=0), rows.var(axis=0) + smoothing
        coefficients += sign * np.concatenate([mean / variance, -0.5 / variance])
        intercept += sign * (np.log(len(rows)) - (mean**2 / variance + np.log(variance)).sum() / 2)
    return _QuadraticScorer(LinearScorer(coefficients, intercept))


FAMILY = Family(fold_by_fold(_fit))
