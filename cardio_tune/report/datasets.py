"""Cards for the terminal."""

from collections.abc import Sequence

import numpy as np
from rich.console import Group, RenderableType

from cardio_tune.datasets.dataset import Dataset
from cardio_tune.inputs.beat_card import AnyCard, BeatCard
from cardio_tune.report.text import accepted_values, class_meanings, table


def render_card_list(cards: Sequence[tuple[AnyCard, bool]]) -> RenderableType:
    """List cards, each with whether its files are on this machine."""
    listing = table("dataset", "content", "files", n_text=3)
    for card, is_here in cards:
        listing.add_row(card.name, card.title, "here" if is_here else "to download")
    return listing


def render_card(card: AnyCard) -> RenderableType:
    facts = {"Population": card.population, "Source": card.credit, "Home": card.home}
    facts["Licence"] = card.licence
    columns = table("column", "values", "meaning", n_text=3)
    if not isinstance(card, BeatCard):
        facts["Threshold"] = card.threshold
        for column in card.columns:
            columns.add_row(column.name, accepted_values(column), column.description)
    return Group(
        ": ".join(filter(None, (card.name, card.title))),
        *(f"{label}: {text}" for label, text in facts.items() if text),
        *describe_roles(card),
        Group("", columns) if columns.rows else Group(),
        *(f"Note: {note}" for note in card.notes),
    )


def describe_roles(card: AnyCard) -> list[str]:
    if isinstance(card, BeatCard):
        reading = f"Lead {' and '.join(card.leads)}, split by {card.split}"
        return [reading, f"Classes, by annotation symbol: {class_meanings(card)}"]
    outcome = card.outcome
    meaning = f" ({outcome.description})" if outcome.description else ""
    lines = [f"Outcome: {outcome.name} is {' or '.join(outcome.positive)}{meaning}"]
    if card.group:
        lines.append(f"Rows with the same {card.group} stay on one side of every split")
    left_out = ({card.id: "an id"} if card.id else {}) | card.left_out
    return lines + [f"Left out: {name} ({reason})" for name, reason in left_out.items()]


def describe_rows(dataset: Dataset) -> list[str]:
    n_rows, n_patients = len(dataset.labels), int(dataset.patients.max()) + 1
    if isinstance(dataset.card, BeatCard):
        names = dataset.card.class_names
        counts = zip(names, np.bincount(dataset.labels, minlength=len(names)), strict=True)
        classes = ", ".join(f"{name} {count:,}" for name, count in counts)
        return [
            f"{n_rows:,} beats of {len(dataset.site_names)} records: {classes}",
            f"{dataset.n_unlabelled:,} more have no class or no usable signal, and are left out",
        ]
    n_categories = sum(bool(column.categories) for column in dataset.card.columns)
    lines = [
        f"{n_rows:,} rows, {dataset.labels.mean():.0%} positive; "
        f"{len(dataset.card.columns) - n_categories} numbers and {n_categories} categories"
    ]
    if n_patients < n_rows:
        lines.append(f"{n_rows - n_patients:,} row(s) repeat a patient, and stay with that patient")
    if dataset.n_unlabelled:
        lines.append(f"{dataset.n_unlabelled:,} row(s) have no outcome and are left out")
    return lines
