import numpy as np
import pytest

import cardio_tune
from cardio_tune.bundle.folder import GRAPH, PREPROCESSING
from cardio_tune.bundle.member import Member
from cardio_tune.datasets.dataset import load_dataset
from cardio_tune.datasets.inference import Roles
from cardio_tune.models.calibration import Calibration
from cardio_tune.models.export import export
from cardio_tune.models.family import load_family
from cardio_tune.models.folds import FoldCache, Part
from cardio_tune.scoring.metrics import point_scores, sigmoid
from cardio_tune.search.space import load_spaces
from cardio_tune.search.study import FamilyStudy
from tests.helpers import FAMILIES, cleveland_frame, clinic_frame, evaluator_of


@pytest.fixture(scope="module", params=["small", "large"])
def development(request):
    if request.param == "small":
        return evaluator_of(load_dataset("cleveland")).data
    return evaluator_of(load_dataset(clinic_frame(6500), Roles("outcome"))).data


@pytest.mark.parametrize("family", FAMILIES)
def test_an_export_predicts_what_the_fitted_learner_does(family, development):
    (space,) = load_spaces(len(development.labels), [family])
    study = FamilyStudy(space, [], seed=0)
    study.propose(len(space.portfolio))
    study.propose(6 if len(development.labels) < 1000 else 1)
    part, calibration = Part(0, 0), Calibration(0.8, 0.1)
    rows = part.held_out(development)
    for position, job in enumerate(study.queue):
        candidate = job.candidate
        fold = FoldCache(development).get(part, candidate.recipe, candidate.common.max_rows)
        (scorer,) = load_family(family).fit([fold], candidate.params, 0)
        files = export(fold, scorer, calibration)
        member = Member(files[GRAPH], files[PREPROCESSING])
        risks = member.risks(development.values[rows])
        expected = sigmoid(calibration.logits(scorer.score(fold.held_out)))
        np.testing.assert_allclose(risks, expected, atol=1e-5, err_msg=str(candidate))
        if position == 0:
            assert point_scores(development.labels[rows], risks[None], 0.5)["roc_auc"] > 0.75


@pytest.mark.parametrize("model", [*FAMILIES, "reference", "ensemble"])
def test_a_pulled_model_reproduces_its_listed_test_scores(searched, tmp_path, model):
    loaded = cardio_tune.load(cardio_tune.pull("cleveland", tmp_path, model=model, store=searched))
    rows = cardio_tune.leaderboard("cleveland", store=searched)["rows"]
    (row,) = (row for row in rows if row["model"] == loaded.manifest.model)
    patients = cleveland_frame().iloc[list(loaded.manifest.training_table.test_rows)]
    risks = loaded.predict(patients).risk.to_numpy()
    labels = (patients.num > 0).to_numpy(np.int8)
    assert point_scores(labels, risks[None], row["threshold"]) == pytest.approx(row["test"])
    alone = [loaded.predict(patients.iloc[[i], ::-1]).risk.item() for i in range(10)]
    np.testing.assert_allclose(alone, risks[:10], atol=1e-9)
    assert loaded.manifest.embeds_training_rows == (model in ("knn", "svm"))
