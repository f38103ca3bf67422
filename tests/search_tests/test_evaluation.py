import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cardio_tune.datasets.inference import Roles
from cardio_tune.datasets.loading import load_dataset
from cardio_tune.models.candidate import Candidate, reference
from cardio_tune.scoring.metrics import sigmoid
from cardio_tune.search.evaluation import Job
from tests.helpers import clinic_frame, evaluator_of

STATLOG = evaluator_of(load_dataset("statlog"))
REFERENCE = reference(STATLOG.data.card)


def test_the_validation_loss_equals_a_scikit_learn_pipelines_on_the_same_folds():
    data = STATLOG.data
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=0.5, tol=1e-8))
    expected = [
        log_loss(
            data.labels,
            cross_val_predict(
                pipeline, data.values, data.labels, cv=PredefinedSplit(it), method="predict_proba"
            ),
        )
        for it in data.folds
    ]
    result = STATLOG.evaluate(Job(Candidate("logistic", {"C": 0.5, "scale": "standard"})))
    assert result.losses[-1] == pytest.approx(np.mean(expected), abs=1e-4)


def test_racing_stops_a_poor_candidate_and_lets_an_equal_one_finish():
    rival = STATLOG.evaluate(Job(REFERENCE))
    poor = Candidate("logistic", {"C": 1e-4, "scale": "standard"})
    stopped = STATLOG.evaluate(Job(poor, rival.losses))
    assert (stopped.state, len(stopped.logits), stopped.files) == ("pruned", 1, None)
    equal = STATLOG.evaluate(Job(REFERENCE, rival.losses, rival.losses[-1]))
    assert (equal.state, len(equal.logits), equal.files) == ("complete", 5, None)
    assert rival.files


def test_class_weights_leave_the_risks_calibrated():
    frame = clinic_frame(3000)
    rare = frame[(frame.outcome == "no") | (frame.index % 8 == 0)]
    evaluator = evaluator_of(load_dataset(rare, Roles("outcome")))
    weighted = Candidate("logistic", REFERENCE.params | {"class_weight": "balanced"})
    risks = sigmoid(evaluator.evaluate(Job(weighted)).logits)
    assert risks.mean() == pytest.approx(evaluator.data.labels.mean(), abs=0.01)


def test_ranking_by_auc_leaves_the_risks_calibrated():
    flat = Job(Candidate("logistic", {"C": 1e-4, "scale": "standard"}))
    by_auc = evaluator_of(load_dataset("statlog"), "roc_auc")
    assert STATLOG.evaluate(flat).logits.std() < 0.1 < 1 < by_auc.evaluate(flat).logits.std()


def test_a_network_that_diverges_fails():
    params = {"depth": 3, "width": 8, "activation": "relu", "dropout": 0, "epochs": 3}
    params |= {"batch_size": 64, "learning_rate": 1e30, "weight_decay": 0}
    result = STATLOG.evaluate(Job(Candidate("mlp", params)))
    assert (result.state, result.files) == ("failed", None)
    assert "NaN" in result.error
