"""Ridge logistic regression."""

from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Family, fold_by_fold, row_weights
from cardio_tune.models.folds import Fold
from cardio_tune.models.linear import LinearScorer, fit_linear


def _fit(fold: Fold, params: Params, seed: int) -> LinearScorer:
    return fit_linear(fold.x, fold.y, row_weights(fold, params), params["C"])


FAMILY = Family(fold_by_fold(_fit))
