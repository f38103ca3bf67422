import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from cardio_tune import InputError
from cardio_tune.scoring.breakdowns import by_class
from cardio_tune.scoring.intervals import bootstrap_weights, interval_weights, score_intervals
from cardio_tune.scoring.metrics import Likeliest, point_scores, score
from cardio_tune.scoring.objective import Objective


def simulate(seed, n_rows=120):
    random = np.random.RandomState(seed)
    risks = random.uniform(0.05, 0.95, n_rows).round(1).clip(0.05, 0.95)
    return (random.rand(n_rows) < risks).astype(np.int8), risks


@given(seed=st.integers(0, 1000), threshold=st.sampled_from([0.2, 0.5, 0.99]))
def test_weighted_metrics_equal_scikit_learns(seed, threshold):
    y, risks = simulate(seed)
    weights = np.random.RandomState(seed).randint(3, size=(len(y), 1)).astype(float)
    flagged, w = risks >= threshold, {"sample_weight": weights[:, 0]}
    expected = {
        "log_loss": metrics.log_loss(y, risks, **w),
        "roc_auc": metrics.roc_auc_score(y, risks, **w),
        "brier": metrics.brier_score_loss(y, risks, **w),
        "accuracy": metrics.accuracy_score(y, flagged, **w),
        "precision": metrics.precision_score(y, flagged, zero_division=0, **w),
        "recall": metrics.recall_score(y, flagged, **w),
        "specificity": metrics.recall_score(y, flagged, pos_label=0, **w),
        "f1": metrics.f1_score(y, flagged, **w),
        "f2": metrics.fbeta_score(y, flagged, beta=2, **w),
        "mcc": metrics.matthews_corrcoef(y, flagged, **w),
    }
    found = {name: it[0] for name, it in score(y, risks[None], weights, threshold).items()}
    assert found == pytest.approx(expected, abs=1e-9)


def test_repeats_are_scored_apart_and_then_averaged():
    y, risks = simulate(0)
    both = point_scores(y, np.stack([risks, 1 - risks]), 0.5)
    assert both["roc_auc"] == pytest.approx(0.5)
    assert both["log_loss"] > -np.log(0.5)


def test_a_metric_that_one_class_cannot_have_is_absent():
    scores = point_scores(np.zeros(5, np.int8), np.full((1, 5), 0.2), 0.5)
    assert not {"roc_auc", "recall"} & scores.keys()
    assert scores["accuracy"] == 1


def test_the_f2_threshold_is_the_best_of_all_thresholds():
    y, risks = simulate(3, 500)
    threshold = Objective("log_loss", "f2").decision(y, risks[None])
    best = max(metrics.fbeta_score(y, risks >= it, beta=2) for it in np.unique(risks))
    assert metrics.fbeta_score(y, risks >= threshold, beta=2) == pytest.approx(best)


def test_the_cost_threshold_has_the_least_cost():
    random = np.random.RandomState(0)
    risks = random.rand(100_000)
    y = (random.rand(len(risks)) < risks).astype(np.int8)
    threshold = Objective("log_loss", "cost:4").decision(y, risks[None])
    costs = [
        4 * (y[risks < it] == 1).sum() + (y[risks >= it] == 0).sum()
        for it in (threshold, threshold - 0.05, threshold + 0.05)
    ]
    assert np.argmin(costs) == 0


@pytest.mark.parametrize("rule", ["f3", "1.5", "0", "cost:0", "cost:-1", "cost:x", "nan"])
def test_a_bad_threshold_rule_is_refused(rule):
    with pytest.raises(InputError, match="threshold must be"):
        Objective("log_loss", rule)


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    y, risks = simulate(0, 200_000)
    truth = point_scores(y, risks[None], 0.5)["roc_auc"]
    weights = interval_weights(np.arange(120, dtype=np.int32))
    covered = []
    for seed in range(1, 201):
        y, risks = simulate(seed)
        low, high = score_intervals(y, risks[None], weights, 0.5)["roc_auc"]
        covered.append(low <= truth <= high)
    assert 0.90 <= np.mean(covered) <= 0.98


def test_a_patients_rows_are_drawn_together():
    weights = bootstrap_weights(np.array([7, 3, 7, 9], np.int32), most=50, fewest=50)
    np.testing.assert_array_equal(weights[0], weights[2])
    assert (weights[0] != weights[1]).any()


@given(seed=st.integers(0, 1000))
def test_class_metrics_equal_scikit_learns(seed):
    random = np.random.RandomState(seed)
    risks = random.dirichlet(np.ones(4), 200)
    y, guess = random.randint(4, size=200).astype(np.int8), risks.argmax(axis=1)
    expected = {
        # A beat of the fourth class that is given one of the first three costs it precision.
        "macro_f1": metrics.f1_score(y, guess, labels=[0, 1, 2], average="macro"),
        "weighted_f1": metrics.f1_score(y, guess, average="weighted"),
        "accuracy": metrics.accuracy_score(y, guess),
        "log_loss": metrics.log_loss(y, risks),
    }
    assert point_scores(y, risks[None], Likeliest(3)) == pytest.approx(expected)
    report = by_class(y, risks[None], np.ones((200, 1)), "NSVF")
    assert report["confusion"] == metrics.confusion_matrix(y, guess).tolist()
    found = [
        [it[key] for it in report["classes"].values()] for key in ("precision", "recall", "f1")
    ]
    np.testing.assert_allclose(found, metrics.precision_recall_fscore_support(y, guess)[:3])
