"""The development rows, and their preprocessed folds, built once per worker."""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardio_tune.datasets.dataset import Dataset
from cardio_tune.inputs.preprocessing import Preprocessing
from cardio_tune.models.candidate import Recipe
from cardio_tune.models.preprocessing import TrainingRows
from cardio_tune.scoring.metrics import Labels
from cardio_tune.scoring.splits import Split

_CACHE_BYTES = 200_000_000


@dataclass(frozen=True)
class Development:
    """All that a search may see. Test rows are not in it.

    Attributes:
        values: (n_rows, n_columns), encoded, in a random order.
        folds: (n_repeats, n_rows), the fold in which each row is predicted.
        n_categories: (n_columns,), 0 for a number.
    """

    values: NDArray[np.float32]
    labels: Labels
    sites: NDArray[np.int32]
    folds: NDArray[np.int8]
    n_categories: NDArray[np.int64]

    @classmethod
    def of(cls, dataset: Dataset, split: Split) -> "Development":
        rows = split.development
        n_categories = np.array([len(column.categories) for column in dataset.card.columns])
        values, labels, sites = dataset.values[rows], dataset.labels[rows], dataset.sites[rows]
        return cls(values, labels, sites, split.folds, n_categories)

    @property
    def n_folds(self) -> int:
        return int(self.folds[0].max()) + 1

    @property
    def n_sites(self) -> int:
        return int(self.sites.max()) + 1


@dataclass(frozen=True)
class Part:
    """Names the rows that a fit leaves out: a fold of a repeat, a site, or none."""

    repeat: int | None = None
    fold: int | None = None
    site: int | None = None

    def held_out(self, data: Development) -> NDArray[np.bool_]:
        if self.repeat is not None:
            return data.folds[self.repeat] == self.fold
        return data.sites == (-1 if self.site is None else self.site)


@dataclass(frozen=True)
class Fold:
    """What one fit learns from and predicts.

    Attributes:
        x, y: (n_training, d_features) and (n_training,).
        held_out: (n_held_out, d_features).
        derived: A family's own form of `x`, kept for its later candidates.
    """

    preprocessing: Preprocessing
    x: NDArray[np.float32]
    y: Labels
    held_out: NDArray[np.float32]
    derived: dict[str, Any] = field(default_factory=dict)

    @property
    def n_bytes(self) -> int:
        return self.x.nbytes + self.held_out.nbytes + 10_000


class FoldCache:
    """Builds preprocessed folds and keeps the most recently used ones."""

    def __init__(self, data: Development) -> None:
        self._data = data
        self._rows: dict[tuple[Part, int], TrainingRows] = {}
        self._folds: OrderedDict[tuple[Part, int, Recipe], Fold] = OrderedDict()
        self._n_bytes = 0

    def get(self, part: Part, recipe: Recipe, max_rows: int | None) -> Fold:
        n_rows = len(self._data.labels)
        key = (part, min(max_rows or n_rows, n_rows), recipe)
        if key not in self._folds:
            self._folds[key] = self._build(*key)
            self._n_bytes += self._folds[key].n_bytes
        self._folds.move_to_end(key)
        while self._n_bytes > _CACHE_BYTES and len(self._folds) > 1:
            self._n_bytes -= self._folds.popitem(last=False)[1].n_bytes
        return self._folds[key]

    def _build(self, part: Part, max_rows: int, recipe: Recipe) -> Fold:
        data = self._data
        held_out = part.held_out(data)
        if (part, max_rows) not in self._rows:
            training = np.flatnonzero(~held_out)[:max_rows]
            self._rows[part, max_rows] = TrainingRows(
                data.values[training],
                data.labels[training],
                data.n_categories,
                allow_missing_flags=data.n_sites == 1,
            )
        rows = self._rows[part, max_rows]
        preprocessing, x = rows.fit(recipe)
        return Fold(preprocessing, x, rows.labels, preprocessing.apply(data.values[held_out]))
