"""Metrics under many row weightings at once, which is what makes the bootstraps cheap.

Shapes: labels (n_rows,); risks (n_repeats, n_rows); weights (n_rows, n_samples). Each repeat is
scored on its own and the repeats are averaged, giving (n_samples,). An undefined score is NaN.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.int8]

PROBABILITY_METRICS = ("log_loss", "roc_auc", "brier")
DECISION_METRICS = ("accuracy", "precision", "recall", "specificity", "f1", "f2", "mcc")
METRICS = PROBABILITY_METRICS + DECISION_METRICS
LOWER_IS_BETTER = ("log_loss", "brier")


def sigmoid(logits: NDArray[np.floating]) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits.astype(np.float64))


def likelihoods(labels: Labels, risks: Floats) -> Floats:
    """Return the probability that was given to each row's true outcome."""
    return np.where(labels == 1, risks, 1 - risks).clip(1e-15)


def score(
    labels: Labels,
    risks: Floats,
    weights: Floats,
    threshold: float,
    names: Iterable[str] = METRICS,
) -> dict[str, Floats]:
    """Compute the named metrics. A row is flagged when its risk is at least `threshold`."""
    names = tuple(names)
    scores = {}
    with np.errstate(invalid="ignore", divide="ignore"):
        if "log_loss" in names:
            scores["log_loss"] = _mean(-np.log(likelihoods(labels, risks)), weights)
        if "brier" in names:
            scores["brier"] = _mean((risks - labels) ** 2, weights)
        if "roc_auc" in names:
            scores["roc_auc"] = np.mean([_auc(labels, each, weights) for each in risks], axis=0)
        if set(names) & set(DECISION_METRICS):
            scores |= _decision_scores(labels, risks >= threshold, weights)
    return {name: scores[name] for name in names}


def point_scores(labels: Labels, risks: Floats, threshold: float) -> dict[str, float]:
    """Compute every metric that is defined on these rows, each counted once."""
    scores = score(labels, risks, np.ones((len(labels), 1)), threshold)
    return {name: float(value[0]) for name, value in scores.items() if np.isfinite(value[0])}


def _mean(per_row: Floats, weights: Floats) -> Floats:
    return per_row.mean(axis=0) @ weights / (np.ones(len(weights)) @ weights)


def _auc(labels: Labels, risks: Floats, weights: Floats) -> Floats:
    negatives = np.flatnonzero(labels == 0)
    negatives = negatives[np.argsort(risks[negatives])]
    positives = np.flatnonzero(labels == 1)
    cumulative = np.zeros((len(negatives) + 1, weights.shape[1]))
    np.cumsum(weights[negatives], axis=0, out=cumulative[1:])
    below = cumulative[np.searchsorted(risks[negatives], risks[positives], "left")]
    not_above = cumulative[np.searchsorted(risks[negatives], risks[positives], "right")]
    positive_weights = weights[positives]
    wins = np.einsum("rs,rs->s", positive_weights, below + not_above) / 2
    return wins / (positive_weights.sum(axis=0) * cumulative[-1])


def _decision_scores(
    labels: Labels, flagged: NDArray[np.bool_], weights: Floats
) -> dict[str, Floats]:
    sick = labels == 1
    cells = np.stack([flagged & sick, flagged & ~sick, ~flagged & sick, ~flagged & ~sick])
    tp, fp, fn, tn = cells.astype(np.float64) @ weights
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    scores = {
        "accuracy": (tp + tn) / (tp + fp + fn + tn),
        "precision": np.where(tp + fp > 0, tp / (tp + fp), 0),
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "f1": 2 * tp / (2 * tp + fn + fp),
        "f2": 5 * tp / (5 * tp + 4 * fn + fp),
        # Without a flagged or an unflagged row it is 0; without one of the outcomes, undefined.
        "mcc": np.where(spread > 0, (tp * tn - fp * fn) / spread, 0 / ((tp + fn) * (tn + fp))),
    }
    return {name: value.mean(axis=0) for name, value in scores.items()}
