"""Labelled rows, ready for a search: a table's patients, or records' beats."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cardio_tune.inputs.beat_card import AnyCard


@dataclass(frozen=True)
class Simulated:
    """Made-up beats, each with the record that it was built from."""

    values: NDArray[np.floating]
    labels: NDArray[np.int8]
    sites: NDArray[np.int32]


@dataclass(frozen=True)
class Dataset:
    """The rows that have an outcome.

    Attributes:
        values: (n_rows, n_columns), encoded by the card.
        labels: (n_rows,), 1 for the positive outcome, or a beat's position among the classes.
        patients: (n_rows,), equal for the rows of one patient.
        sites: (n_rows,), each row's hospital or record, by its position in `site_names`; all 0
            if there are none.
        n_unlabelled: Rows that were left out for having no outcome.
        fingerprint: A hash of the data as a whole.
    """

    card: AnyCard
    values: NDArray[np.floating]
    labels: NDArray[np.int8]
    patients: NDArray[np.int32]
    sites: NDArray[np.int32]
    site_names: tuple[str, ...]
    n_unlabelled: int
    fingerprint: str
    simulated: Simulated | None = None
