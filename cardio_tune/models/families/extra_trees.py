"""Extremely randomised trees."""

from functools import partial

from cardio_tune.models.family import Family, fold_by_fold
from cardio_tune.models.trees import fit_forest

FAMILY = Family(fold_by_fold(partial(fit_forest, splitter="random", bootstrap=False)))
