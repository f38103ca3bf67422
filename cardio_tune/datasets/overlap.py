"""Telling which rows of a table a pulled model was trained on."""

import numpy as np
from numpy.typing import NDArray

from cardio_tune.bundle.folder import Manifest
from cardio_tune.datasets.audit import row_hashes
from cardio_tune.datasets.cards import builtin_card_path, builtin_names, read_card
from cardio_tune.datasets.dataset import Dataset
from cardio_tune.datasets.files import is_on_this_machine
from cardio_tune.datasets.loading import load_dataset
from cardio_tune.inputs.beat_card import BeatCard


def training_rows(manifest: Manifest, dataset: Dataset) -> NDArray[np.bool_] | None:
    """Mark the rows that the model was trained on, or return None if that cannot be known.

    A model holds nothing about its patients, so this needs the training table: either `dataset`
    is that table, or it is a built-in one that is on this machine.
    """
    trained_on = manifest.training_table
    was_trained = np.ones(trained_on.n_rows, bool)
    was_trained[list(trained_on.test_rows)] = False
    if dataset.fingerprint == trained_on.fingerprint:
        return was_trained
    if isinstance(card := manifest.card, BeatCard):
        if card.checksums_sha256 is None:
            return None
        # A published database's records are known by their names.
        return np.isin(dataset.site_names, card.records)[dataset.sites]
    original = _builtin_on_this_machine(manifest.card.name)
    if original is None or original.fingerprint != trained_on.fingerprint:
        return None
    return np.isin(row_hashes(dataset.values), row_hashes(original.values[was_trained]))


def _builtin_on_this_machine(name: str) -> Dataset | None:
    if name not in builtin_names():
        return None
    path = builtin_card_path(name)
    return load_dataset(name) if is_on_this_machine(read_card(path), path.parent) else None
