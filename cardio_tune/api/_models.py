"""Using a pulled model."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardio_tune.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cardio_tune.bundle.beat_model import BeatModel
    from cardio_tune.bundle.model import TableModel
    from cardio_tune.datasets.dataset import Dataset
    from cardio_tune.inputs.table import TableSource


def load(folder: str | os.PathLike[str]) -> TableModel | BeatModel:
    """Load a pulled model, checking every file against its checksum."""
    from cardio_tune.bundle.model import load_model

    return load_model(Path(folder))


def predict(
    model: str | os.PathLike[str], patients: TableSource, *, lead: str | None = None
) -> pd.DataFrame:
    """Score a table, ECG records or a built-in dataset; see the loaded model's `predict`."""
    from cardio_tune.bundle.beat_model import BeatModel
    from cardio_tune.datasets.loading import open_records, open_table

    loaded = load(model)
    if isinstance(loaded, BeatModel):
        return loaded.predict(open_records(patients), lead)
    _refuse_option("--lead", lead, "a table")
    return loaded.predict(open_table(patients))


def evaluate(
    model: str | os.PathLike[str],
    patients: TableSource,
    *,
    target: str | None = None,
    lead: str | None = None,
    include_training_rows: bool = False,
) -> dict[str, Any]:
    """Score a pulled model on labelled rows or annotated records.

    Rows that the model is known to have been trained on are left out and counted.

    Args:
        target: A table's outcome column, if it is not named as it was in training.
        lead: The lead of the records to use in place of the trained one.

    Returns:
        `rows`, `metrics`, their 95% `intervals`, and the counts `rows_trained_on` and
        `rows_unlabelled` of the rows left out. The first is None if training rows were not looked
        for or cannot be recognised. A table adds its `threshold`; beats add `classes`,
        `confusion` and `records`.
    """
    from cardio_tune.datasets.overlap import training_rows
    from cardio_tune.inputs.beat_card import BeatCard
    from cardio_tune.scoring.breakdowns import by_class, by_record
    from cardio_tune.scoring.intervals import reported_weights, score_intervals
    from cardio_tune.scoring.metrics import point_scores
    from cardio_tune.scoring.objective import Objective

    loaded = load(model)
    card, threshold = loaded.card, loaded.manifest.threshold
    data = _labelled(loaded, patients, target, lead)
    was_trained = None if include_training_rows else training_rows(loaded.manifest, data)
    scored = data.labels >= 0 if was_trained is None else ~was_trained
    if not scored.any():
        raise InputError(
            "The model was trained on every row that it was given, so a score on them would "
            "flatter it. Give it other patients, or pass --include-training-rows."
        )
    labels, risks = data.labels[scored], loaded.risks(data.values[scored])[None]
    weights = reported_weights(data.patients[scored])
    decision = (
        threshold
        if threshold is not None
        else Objective.of(card, None, None).decision(labels, risks)
    )
    scores = {
        "rows": len(labels),
        "rows_trained_on": None if was_trained is None else int(was_trained.sum()),
        "rows_unlabelled": data.n_unlabelled,
        "metrics": point_scores(labels, risks, decision),
        "intervals": score_intervals(labels, risks, weights, decision),
    }
    if not isinstance(card, BeatCard):
        return scores | {"threshold": threshold}
    records = by_record(labels, risks, data.sites[scored], data.site_names, card.class_names)
    # A split by beat leaves test beats in the very records that it trained on.
    is_shared = bool(set(data.sites[scored].tolist()) & set(data.sites[~scored].tolist()))
    scores |= by_class(labels, risks, weights, card.class_names)
    return scores | {"records": records, "patients_shared": is_shared}


def _labelled(
    model: TableModel | BeatModel, patients: TableSource, target: str | None, lead: str | None
) -> Dataset:
    from cardio_tune.bundle.beat_model import BeatModel
    from cardio_tune.datasets.beat_sets import beat_dataset, plan_beats
    from cardio_tune.datasets.loading import open_records, open_table
    from cardio_tune.datasets.tables import apply_card

    if isinstance(model, BeatModel):
        _refuse_option("--target", target, "heartbeats")
        beats = model.card.model_copy(update={"leads": model.leads(lead)})
        return beat_dataset(beats, plan_beats(beats, open_records(patients), for_training=False))
    _refuse_option("--lead", lead, "a table")
    card = model.card
    if target is not None:
        outcome = card.outcome.model_copy(update={"name": target, "aliases": ()})
        card = card.model_copy(update={"outcome": outcome})
    return apply_card(open_table(patients), card)


def _refuse_option(option: str, value: object, kind: str) -> None:
    if value is not None:
        raise InputError(f"This is a model of {kind}, so {option} does not apply.")
