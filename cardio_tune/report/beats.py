"""A beat model's results by class, record and balancing, for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import RenderableType

from cardio_tune.report.text import figure, metric_label, table

SHARED_PATIENTS = "Patients are shared with training, so these scores do not hold for new patients."


def render_classes(title: str, breakdown: Mapping[str, Any]) -> RenderableType:
    """Each class's scores, beside its row of the confusion matrix."""
    names = breakdown["classes"]
    classes = table(title, "precision", "recall", "F1 (95%)", *(f"as {name}" for name in names))
    for (name, scores), counts in zip(names.items(), breakdown["confusion"], strict=True):
        interval = {"f1": scores["f1_interval"]} if "f1_interval" in scores else None
        classes.add_row(
            name,
            figure(scores, "precision"),
            figure(scores, "recall"),
            figure(scores, "f1", interval),
            *map(str, counts),
        )
    return classes


def render_records(records: Sequence[Mapping[str, Any]]) -> RenderableType:
    names = list(records[0]["classes"])
    listing = table("record", "accuracy", *(f"{name} F1 (beats)" for name in names))
    for record in records:
        classes = (record["classes"][name] for name in names)
        listing.add_row(
            record["record"],
            figure(record, "accuracy"),
            *(f"{figure(it, 'f1', digits=2)} ({it['rows']})" for it in classes),
        )
    return listing


def render_balancing(effects: Mapping[str, Mapping[str, Any]], metric: str) -> RenderableType:
    gain = f"{metric_label(metric)} gain over none (95%)"
    listing = table("balancing", "best", "tried", gain, "helped", n_text=2)
    for method, effect in effects.items():
        if "model" not in effect:
            listing.add_row(method, "-", str(effect["tried"]), "-", "-")
            continue
        listing.add_row(
            method,
            effect["model"],
            str(effect["tried"]),
            "{:+.3f} ({:+.3f} to {:+.3f})".format(effect["gain"], *effect["interval"]),
            "yes" if effect["helped"] else "no",
        )
    return listing
