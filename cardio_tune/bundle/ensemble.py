"""What pulled models of tables and of heartbeats share."""

from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from cardio_tune.bundle.folder import GRAPH, PREPROCESSING, Manifest
from cardio_tune.bundle.member import Member
from cardio_tune.inputs.beat_card import BeatCard
from cardio_tune.inputs.card import Card

_Card = TypeVar("_Card", Card, BeatCard)


class Ensemble(Generic[_Card]):
    """A pulled model's members.

    Attributes:
        manifest: Its inputs, outcome and scores.
    """

    def __init__(self, manifest: Manifest, card: _Card, files: Mapping[str, bytes]) -> None:
        self.manifest = manifest
        self.card: _Card = card
        self._members = [
            Member(card, files[f"{member.id}.{GRAPH}"], files[f"{member.id}.{PREPROCESSING}"])
            for member in manifest.members
        ]

    def risks(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """Return the mean of the members' `Member.risks`."""
        return np.mean([member.risks(values) for member in self._members], axis=0)
