"""Fitting preprocessing to training rows."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cardio_tune.inputs.preprocessing import Expansion, Preprocessing, Reduction
from cardio_tune.models.candidate import Recipe
from cardio_tune.scoring.metrics import Floats, Labels

_CLIP_QUANTILE = 0.005
_SKEWED = 1.0
_COLLINEAR = 0.75
_FLAG_MISSING_SHARE = 0.005


class TrainingRows:
    """A fold's training rows, with the statistics that every recipe shares computed once.

    Args:
        values: (n_rows, n_columns), encoded.
        n_categories: (n_columns,), 0 for a number.
        allow_missing_flags: False where missingness would tell a model the hospital.
    """

    def __init__(
        self,
        values: NDArray[np.floating],
        labels: Labels,
        n_categories: NDArray[np.int64],
        allow_missing_flags: bool,
    ) -> None:
        self.labels = labels
        self._values = values
        self._n_categories = n_categories
        self._is_number = n_categories == 0
        missing = np.isnan(values)
        self._flaggable = np.flatnonzero(
            (missing.mean(axis=0) > _FLAG_MISSING_SHARE) & allow_missing_flags
        )
        self._fill = np.array(
            [
                _typical(column[~absent], is_number)
                for column, absent, is_number in zip(
                    values.T, missing.T, self._is_number, strict=True
                )
            ]
        )

    def fit(self, recipe: Recipe) -> tuple[Preprocessing, NDArray[np.float32]]:
        """Return the fitted preprocessing and these rows' features."""
        expansion = self._fit_expansion(recipe)
        expanded = expansion.apply(self._values)
        is_number = np.zeros(expanded.shape[1], bool)
        is_number[: len(expansion.plain)] = self._n_categories[expansion.plain] != 2
        reduction = _fit_reduction(recipe, expanded, self.labels, is_number)
        return Preprocessing(expansion, reduction), reduction.apply(expanded)

    def _fit_expansion(self, recipe: Recipe) -> Expansion:
        nothing = np.zeros(0, np.int64)
        unbounded = np.full(len(self._fill), np.inf)
        low, high = self._bounds if recipe.clip else (-unbounded, unbounded)
        logged, log_unit = self._skewed if recipe.log else (nothing, np.zeros(0))
        splined, knots = nothing, np.zeros((0, 0))
        if recipe.splines:
            quantiles = self._quantiles(np.linspace(0.05, 0.95, recipe.splines + 2))
            # Leaning towards even spacing parts the knots that rounded readings make equal.
            even = np.linspace(quantiles[0], quantiles[-1], len(quantiles))
            knots = (0.7 * quantiles + 0.3 * even).T
            splined = np.flatnonzero(self._is_number & (quantiles[0] < quantiles[-1]))
        dummied = (self._n_categories > 2) & recipe.one_hot
        widths = self._n_categories[dummied]
        return Expansion(
            fill=self._fill,
            low=low,
            high=high,
            logged=logged,
            log_unit=log_unit,
            plain=np.flatnonzero(~dummied),
            splined=splined,
            knots=knots[splined],
            dummy_column=np.repeat(np.flatnonzero(dummied), widths),
            dummy_code=np.concatenate([nothing, *map(np.arange, widths)]),
            flagged=self._flaggable if recipe.missing_flags else nothing,
        )

    @cached_property
    def _sorted(self) -> NDArray[np.floating]:
        filled = np.where(np.isnan(self._values), self._fill.astype(np.float32), self._values)
        return np.sort(filled, axis=0)

    def _quantiles(self, levels: Floats) -> Floats:
        """Return (n_levels, n_columns). Levels round inwards, so that none is a lone extreme."""
        last = len(self._sorted) - 1
        rows = np.where(levels < 0.5, np.ceil(levels * last), np.floor(levels * last))
        return self._sorted[rows.astype(np.int64)].astype(np.float64)

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        low, high = self._quantiles(np.array([_CLIP_QUANTILE, 1 - _CLIP_QUANTILE]))
        clipped = self._is_number & (low < high)
        return np.where(clipped, low, -np.inf), np.where(clipped, high, np.inf)

    @cached_property
    def _skewed(self) -> tuple[NDArray[np.int64], Floats]:
        mean = self._sorted.mean(axis=0, dtype=np.float64)
        deviations = self._sorted - mean
        squares = deviations * deviations
        is_skewed = (squares * deviations).mean(axis=0) > _SKEWED * squares.mean(axis=0) ** 1.5
        columns = np.flatnonzero(self._is_number & is_skewed & (self._sorted[0] >= 0))
        # A unit tied to the mean makes the result the same in mg/dL and mmol/L.
        return columns, mean[columns] / 10


def _typical(known: NDArray[np.floating], is_number: bool) -> float:
    if not len(known):
        return 0.0
    return float(np.median(known) if is_number else np.bincount(known.astype(np.int64)).argmax())


def _fit_reduction(
    recipe: Recipe, x: Floats, labels: Labels, is_number: NDArray[np.bool_]
) -> Reduction:
    width = x.shape[1]
    center, scale = np.zeros(width), np.ones(width)
    if recipe.scale == "range":
        center, scale = x.min(axis=0), _nonzero(np.ptp(x, axis=0))
    elif recipe.scale != "none" or recipe.reduce == "pca":
        center = x.mean(axis=0)
        if recipe.scale != "none":
            scale = np.where(is_number | (recipe.scale == "standard"), _spread(x), 1)
    n_kept = math.ceil(recipe.keep * width)
    kept, projection = np.arange(width), np.zeros((0, 0))
    if recipe.reduce == "pca":
        covariance = np.atleast_2d(np.cov(x / scale, rowvar=False))
        projection = np.linalg.eigh(covariance).eigenvectors[:, ::-1][:, :n_kept]
    elif recipe.reduce == "collinear":
        kept = _without_collinear(x, labels)
    elif recipe.reduce != "none":
        merit = (_f_merit if recipe.reduce == "f_test" else _chi2_merit)(x, labels)
        kept = np.sort(np.argsort(-merit, kind="stable")[:n_kept])
    return Reduction(center, scale, kept, projection)


def _f_merit(x: Floats, labels: Labels) -> Floats:
    """With two classes, the F statistic orders features as their absolute correlation does."""
    return np.abs((labels - labels.mean()) @ x) / _spread(x)


def _chi2_merit(x: Floats, labels: Labels) -> Floats:
    """The chi-square statistic up to a constant, on features scaled to 0-1 so units drop out."""
    unit = (x - x.min(axis=0)) / _nonzero(np.ptp(x, axis=0))
    return ((labels - labels.mean()) @ unit) ** 2 / _nonzero(unit.sum(axis=0))


def _without_collinear(x: Floats, labels: Labels) -> NDArray[np.int64]:
    """Of each set of strongly correlated features, keep the one nearest the outcome."""
    standard = (x - x.mean(axis=0)) / _spread(x)
    collinear = np.abs(standard.T @ standard) > _COLLINEAR * len(x)
    is_kept = np.zeros(x.shape[1], bool)
    for feature in np.argsort(-_f_merit(x, labels), kind="stable"):
        is_kept[feature] = not collinear[feature, is_kept].any()
    return np.flatnonzero(is_kept)


def _spread(x: Floats) -> Floats:
    return _nonzero(x.std(axis=0))


def _nonzero(divisor: Floats) -> Floats:
    return np.where(divisor > 1e-12, divisor, 1)
