"""XGBoost."""

import json
from dataclasses import dataclass

import numpy as np
import xgboost
from numpy.typing import NDArray

from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Family, fold_by_fold, positive_weight
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph
from cardio_tune.models.trees import MAX_NODES, Nodes, write_tree_sum
from cardio_tune.scoring.metrics import Floats

_PASSED_ON = (
    "learning_rate",
    "max_depth",
    "min_child_weight",
    "subsample",
    "colsample_bynode",
    "reg_lambda",
    "gamma",
)


@dataclass(frozen=True)
class _BoosterScorer:
    booster: xgboost.Booster
    base_risk: float

    def score(self, x: NDArray[np.float32]) -> Floats:
        return self.booster.inplace_predict(x, predict_type="margin").astype(np.float64)

    def write(self, graph: Graph, x: str) -> str:
        model = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        trees = []
        for tree in model["trees"]:
            # One array holds a branch's threshold and a leaf's value.
            conditions = np.array(tree["split_conditions"], np.float32)
            keys = ("left_children", "right_children", "split_indices")
            left, right, feature = (np.array(tree[key]) for key in keys)
            trees.append(Nodes(left, right, feature, conditions, conditions))
        base_logit = np.log(self.base_risk / (1 - self.base_risk))
        return graph.op("Add", write_tree_sum(graph, x, trees, left_if="LT"), base_logit)


def _fit(fold: Fold, params: Params, seed: int) -> _BoosterScorer:
    if "xgboost" not in fold.derived:
        fold.derived["xgboost"] = xgboost.QuantileDMatrix(fold.x, fold.y, nthread=1)
    matrix = fold.derived["xgboost"]
    weight = positive_weight(fold, params)
    base_risk = float(np.average(fold.y, weights=np.where(fold.y == 1, weight, 1)))
    settings = {name: params[name] for name in _PASSED_ON} | {
        "objective": "binary:logistic",
        "base_score": base_risk,
        "scale_pos_weight": weight,
        "max_leaves": max(MAX_NODES // 2 // params["n_estimators"], 2),
        "nthread": 1,
        "seed": seed,
    }
    booster = xgboost.Booster(settings, [matrix])
    for iteration in range(params["n_estimators"]):
        booster.update(matrix, iteration)
    return _BoosterScorer(booster, base_risk)


FAMILY = Family(fold_by_fold(_fit))
