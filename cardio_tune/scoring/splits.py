"""The test share and the folds: stratified, with each patient's rows kept together.

scikit-learn's StratifiedGroupKFold loops over patients in Python and has no test share.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cardio_tune.exceptions import InputError

# (most development rows, repeats, folds)
_SCHEDULE = ((500, 5, 5), (1500, 3, 5), (5000, 2, 5), (150_000, 1, 5), (np.inf, 1, 3))
_MIN_PATIENTS_PER_CLASS = 5


@dataclass(frozen=True)
class Split:
    """Which rows are sealed away, and the folds of the rest.

    Attributes:
        development, test: Row positions. Development rows are in a random order, so that any
            first part of them is a fair sample.
        folds: (n_repeats, n_development), the fold in which each row is predicted.
    """

    development: NDArray[np.int64]
    test: NDArray[np.int64]
    folds: NDArray[np.int8]


def make_split(
    labels: NDArray[np.int8],
    patients: NDArray[np.int32],
    sites: NDArray[np.int32],
    test_size: float,
    seed: int,
) -> Split:
    """Split rows into a test share and repeated folds, stratified by outcome and site."""
    # RandomState's streams are frozen, so a seed means the same split in every NumPy.
    random = np.random.RandomState(seed)
    sizes = np.bincount(patients)
    is_positive = np.bincount(patients, labels) / sizes >= 0.5
    site = np.zeros(len(sizes), np.int64)
    site[patients] = sites

    def stratified_order(members: NDArray[np.int64]) -> NDArray[np.int64]:
        members = random.permutation(members)
        return members[np.lexsort((-sizes[members], site[members], is_positive[members]))]

    in_test = np.zeros(len(sizes), bool)
    n_seen = n_taken = 0
    for patient in stratified_order(np.arange(len(sizes))).tolist():
        n_seen += sizes[patient]
        if n_taken < test_size * n_seen - 1e-9:
            in_test[patient] = True
            n_taken += sizes[patient]

    development = random.permutation(np.flatnonzero(~in_test[patients]))
    test = np.flatnonzero(in_test[patients])
    for label, outcome in enumerate(("negative", "positive")):
        n_patients = len(np.unique(patients[development][labels[development] == label]))
        if n_patients < _MIN_PATIENTS_PER_CLASS:
            raise InputError(
                f"Only {n_patients} patient(s) outside the test share have a {outcome} outcome, "
                f"and cross-validation needs {_MIN_PATIENTS_PER_CLASS}. "
                "Add patients, or lower --test-size."
            )
    _, n_repeats, n_folds = next(row for row in _SCHEDULE if len(development) <= row[0])
    folds = np.zeros((n_repeats, len(sizes)), np.int8)
    for repeat in folds:
        order = stratified_order(np.flatnonzero(~in_test))
        repeat[order] = np.arange(len(order)) % n_folds
    return Split(development, test, folds[:, patients[development]])
