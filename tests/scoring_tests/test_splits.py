import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cardio_tune import InputError
from cardio_tune.datasets.inference import Roles
from cardio_tune.datasets.loading import load_dataset
from cardio_tune.scoring.splits import make_split
from tests.helpers import clinic_frame, split_of


@given(
    n_rows=st.integers(150, 2500),
    rows_per_patient=st.integers(1, 3),
    test_size=st.sampled_from([0, 0.1, 0.2, 0.5]),
    seed=st.integers(0, 1000),
)
def test_every_row_is_on_one_side_with_its_patient(n_rows, rows_per_patient, test_size, seed):
    random = np.random.RandomState(seed)
    patients = random.permutation(n_rows).astype(np.int32) // rows_per_patient
    labels = (random.rand(n_rows) < 0.4).astype(np.int8)
    split = make_split(labels, patients, np.zeros(n_rows, np.int32), test_size, seed)
    assert sorted([*split.development, *split.test]) == list(range(n_rows))
    assert abs(len(split.test) - test_size * n_rows) <= rows_per_patient
    assert not set(patients[split.development]) & set(patients[split.test])
    for folds in split.folds:
        pairs = set(zip(patients[split.development], folds, strict=True))
        assert len(pairs) == len(set(patients[split.development]))


def test_small_tables_get_five_different_stratified_repeats():
    dataset = load_dataset("cleveland")
    split = split_of(dataset)
    assert (split.folds.shape, len(split.test)) == ((5, 242), 61)
    assert dataset.labels[split.test].sum() == 28
    assert len({folds.tobytes() for folds in split.folds}) == 5
    for folds in split.folds:
        assert np.ptp(np.bincount(folds, dataset.labels[split.development])) <= 1


def test_the_seed_fixes_the_split():
    dataset = load_dataset("cleveland")
    first, again, other = (split_of(dataset, seed=seed).test.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_too_few_events_are_refused():
    frame = clinic_frame(100).assign(outcome=np.arange(100) % 25 == 0)
    with pytest.raises(InputError, match=r"Only 4 patient.*positive outcome"):
        split_of(load_dataset(frame, Roles("outcome")), test_size=0)
