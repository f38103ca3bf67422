import pytest

from cardio_tune import InputError
from cardio_tune.search.space import load_spaces
from cardio_tune.search.study import FamilyStudy
from tests.helpers import BEAT_FAMILIES, FAMILIES, card


def override(tmp_path, text, family="xgboost"):
    (tmp_path / "space.yaml").write_text(text)
    return load_spaces(card("cleveland"), 300, [family], tmp_path / "space.yaml")[0]


def proposals(space, n_jobs):
    study = FamilyStudy(space, [], seed=0)
    while len(study.queue) < n_jobs and not study._is_used_up:
        study.propose(1)
    return [job.candidate.params for job in study.queue]


@pytest.mark.parametrize(
    ("name", "n_rows", "families"),
    [
        ("cleveland", 300, FAMILIES),
        ("cardio", 56_000, FAMILIES),
        ("mitbih", 50_000, BEAT_FAMILIES),
        ("mitbih-beats", 80_000, BEAT_FAMILIES),
    ],
)
def test_every_shipped_portfolio_entry_lies_in_its_space(name, n_rows, families):
    spaces = load_spaces(card(name), n_rows)
    assert sorted(space.family for space in spaces) == families
    for space in spaces:
        assert space.portfolio
        for entry in space.portfolio:
            assert entry.items() <= space.candidate(entry).params.items()


def test_an_override_binds_every_candidate_and_the_portfolio(tmp_path):
    text = "xgboost: {max_depth: {low: 4}, learning_rate: [1e-3, 0.5], scale: standard,"
    text += " max_rows: {low: 100, high: 200}}"
    tried = proposals(override(tmp_path, text), 25)
    assert {params["max_depth"] for params in tried} == {4, 5}
    assert {params["learning_rate"] for params in tried} == {0.001, 0.5}
    assert {params["scale"] for params in tried} == {"standard"}
    assert {type(params["max_rows"]) for params in tried} == {int}


def test_a_finite_space_is_tried_once_through(tmp_path):
    text = "knn: {n_neighbors: [3, 9], one_hot: true, scale: range, log: false, clip: false,"
    tried = proposals(override(tmp_path, text + " reduce: [none, pca]}", "knn"), 50)
    assert len(tried) == 2 * (1 + 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("xgbost: {max_depth: 2}", "unknown family 'xgbost'. Did you mean 'xgboost'"),
        ("xgboost: {max_dept: 2}", "unknown parameter 'max_dept'. Did you mean 'max_depth'"),
        ("xgboost: {max_depth: {low: 1, hihg: 3}}", "max_depth: hihg: unknown key"),
        ("xgboost: {max_depth: {low: 9, high: 3}}", "low must not exceed high"),
        ("xgboost: {max_depth: 2.5}", "expected a whole number, but got 2.5"),
        ("xgboost: {learning_rate: {low: 0}}", "log range must start above 0"),
        ("xgboost: {scale: [standrad]}", "scale.*standrad"),
        ("mlp: {activation: [rellu]}", "unknown choice 'rellu'"),
        ("xgboost: {n_estimators: {low: 0.5}}", "expected whole numbers"),
        ("xgboost: [", "not valid YAML"),
    ],
)
def test_a_typo_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        override(tmp_path, text)
