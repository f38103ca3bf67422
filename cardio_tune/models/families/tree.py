"""A single decision tree."""

import numpy as np

from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Context, Family, fold_by_fold, row_weights
from cardio_tune.models.folds import Fold
from cardio_tune.models.trees import MAX_NODES, Grower, TreeSum


def _fit(fold: Fold, params: Params, context: Context) -> TreeSum:
    grower = Grower(
        context.seed,
        max_depth=params["max_depth"],
        min_samples_leaf=params["min_samples_leaf"],
        max_leaf_nodes=MAX_NODES // 2 if len(fold.y) > MAX_NODES // 2 else None,
    )
    tree = grower.grow(fold.x, fold.y.astype(np.float64), row_weights(fold, params))
    # A small leaf leans towards the root's risk, so that a pure one does not claim certainty.
    risks, sizes, prior = tree.value[:, 0, 0], tree.weighted_n_node_samples, params["smoothing"]
    return TreeSum([tree], [(risks * sizes + risks[0] * prior) / (sizes + prior)], True)


FAMILY = Family(fold_by_fold(_fit))
