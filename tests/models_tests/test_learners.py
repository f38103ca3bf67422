"""The learners that are written here, against scikit-learn's."""

import dataclasses

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from cardio_tune.datasets.loading import load_dataset
from cardio_tune.models import trees
from cardio_tune.models.calibration import Calibration
from cardio_tune.models.candidate import Recipe
from cardio_tune.models.family import Context, load_family
from cardio_tune.models.linear import fit_linear
from cardio_tune.scoring.metrics import sigmoid
from tests.helpers import evaluator_of, fold_of

FOLD = fold_of(evaluator_of(load_dataset("cleveland")).data, Recipe(scale="standard"))
FOREST = {"n_estimators": 400, "max_features": 0.3, "min_samples_leaf": 1, "max_samples": 1}


def scores(family, **params):
    return load_family(family).fit([FOLD], params, Context(0))[0].score(FOLD.held_out)


def fitted(estimator):
    return estimator.fit(FOLD.x.astype(float), FOLD.y)


@pytest.mark.parametrize("class_weight", ["none", "balanced"])
def test_logistic(class_weight):
    weight = None if class_weight == "none" else class_weight
    peer = fitted(LogisticRegression(C=0.3, class_weight=weight, tol=1e-10, max_iter=1000))
    ours = scores("logistic", C=0.3, class_weight=class_weight)
    np.testing.assert_allclose(ours, peer.decision_function(FOLD.held_out), atol=1e-4)


def test_logistic_on_a_wide_table():
    x = np.random.RandomState(0).randn(150, 400)
    y = (x[:, 0] > 0).astype(np.int8)
    peer = LogisticRegression(C=0.1, tol=1e-10, max_iter=1000).fit(x, y)
    ours = fit_linear(x, y, np.ones(150), 0.1)
    np.testing.assert_allclose(ours.score(x), peer.decision_function(x), atol=1e-2)


def test_linear_svm():
    peer = fitted(LinearSVC(C=0.1, intercept_scaling=100, tol=1e-10))
    ours = scores("svm", kernel="linear", C=0.1)
    np.testing.assert_allclose(ours, peer.decision_function(FOLD.held_out), atol=1e-3)


def test_naive_bayes():
    peer = fitted(GaussianNB(var_smoothing=0.1)).predict_proba(FOLD.held_out)[:, 1]
    np.testing.assert_allclose(sigmoid(scores("naive_bayes", var_smoothing=0.1)), peer, atol=1e-6)


def test_knn():
    peer = fitted(KNeighborsClassifier(9)).predict_proba(FOLD.held_out)[:, 1]
    np.testing.assert_allclose(sigmoid(scores("knn", n_neighbors=9)), peer.clip(0.05, 0.95))


def test_adaboost():
    peer = fitted(AdaBoostClassifier(n_estimators=15, learning_rate=0.5, random_state=0))
    expected = peer.decision_function(FOLD.held_out) * peer.estimator_weights_.sum() / 2
    ours = scores("adaboost", n_estimators=15, learning_rate=0.5, max_depth=1)
    np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_random_forest():
    peer = fitted(RandomForestClassifier(400, max_features=0.3, random_state=0))
    gaps = sigmoid(scores("random_forest", **FOREST)) - peer.predict_proba(FOLD.held_out)[:, 1]
    assert np.abs(gaps).mean() < 0.03


def test_a_forest_stays_within_the_limit_on_nodes(monkeypatch):
    monkeypatch.setattr(trees, "MAX_NODES", 4000)
    (forest,) = load_family("random_forest").fit([FOLD], FOREST, Context(0))
    assert 3000 < sum(tree.node_count for tree in forest.trees) <= 4000


def test_a_network_trains_the_same_in_a_stack_as_alone():
    params = {"depth": 2, "width": 16, "activation": "relu", "dropout": 0.2, "epochs": 10}
    params |= {"batch_size": 64, "learning_rate": 0.01, "weight_decay": 0.1}
    flipped = dataclasses.replace(FOLD, y=1 - FOLD.y)
    other, stacked = load_family("mlp").fit([flipped, FOLD], params, Context(0))
    np.testing.assert_allclose(stacked.score(FOLD.held_out), scores("mlp", **params), atol=1e-3)
    assert np.corrcoef(other.score(FOLD.held_out), stacked.score(FOLD.held_out))[0, 1] < -0.9


def test_calibration_recovers_the_true_logits_and_never_reverses_the_order():
    random = np.random.RandomState(0)
    logits = random.randn(20_000)
    labels = (random.logistic(size=len(logits)) < logits).astype(np.int8)
    distorted = 4 * logits + 3
    recovered = Calibration.fit(distorted[None], labels).logits(distorted)
    np.testing.assert_allclose(recovered, logits, atol=0.15)
    assert Calibration.fit(-logits[None], labels).slope > 0
