"""The page of a pulled folder that says what the model is."""

import re

from cardio_tune.bundle.folder import Manifest
from cardio_tune.inputs.beat_card import BeatCard
from cardio_tune.inputs.card import Card
from cardio_tune.report.text import accepted_values, class_meanings, figure, metric_label


def model_card(manifest: Manifest) -> str:
    """Return the model card as Markdown."""
    card, scores, trained_on = manifest.card, manifest.scores, manifest.training_table
    n_test = len(trained_on.test_rows)
    limits = [
        "This is research software, not a medical device.",
        "It may do much worse on patients unlike those that it was trained on.",
        *card.notes,
    ]
    if manifest.embeds_training_rows:
        limits.insert(0, "This model contains training rows: sharing it shares patients' data.")
    facts = {
        "Population": card.population,
        "Data": card.credit and f"{card.credit} (licence: {card.licence})",
        "Rows": f"{trained_on.n_rows - n_test:,} for training and {n_test:,} for the test",
        "Members": ", ".join(member.id for member in manifest.members),
    }
    if isinstance(card, BeatCard):
        facts["Classes"] = class_meanings(card)
        use = [
            "    cardio-tune predict THIS_FOLDER RECORD_OR_FOLDER",
            "",
            _plain(f"It reads lead {' and '.join(card.leads)}; --lead names another."),
        ]
    else:
        outcome = card.outcome
        facts["Risk of"] = outcome.description or f"{outcome.name} = {', '.join(outcome.positive)}"
        facts["Prediction"] = f"1 from a risk of {manifest.threshold:.3g}"
        use = _table_use(card)
    lines = [
        f"# {_plain(manifest.leaderboard)}: {manifest.model}",
        "",
        *(f"- **{label}:** {_plain(text)}" for label, text in facts.items() if text),
        "",
        "## Use",
        "",
        *use,
        "",
        "## Scores",
        "",
        "| Metric | Validation | Corrected for the search | Test (95% interval) |",
        "|---|---|---|---|",
        *(
            f"| {metric_label(metric)} | {figure(scores['validation'], metric)} "
            f"| {figure(scores.get('corrected'), metric)} "
            f"| {figure(scores['test'], metric, scores['test_interval'])} |"
            for metric in scores["validation"]
        ),
        "",
        "## Limits",
        "",
        *(f"- {_plain(limit)}" for limit in limits),
    ]
    return "\n".join(lines) + "\n"


def _table_use(card: Card) -> list[str]:
    return [
        "    cardio-tune predict THIS_FOLDER patients.csv",
        "",
        "Columns are matched by name. A blank cell is filled in as it was in training.",
        "",
        "| Column | Values | Meaning |",
        "|---|---|---|",
        *(
            f"| {_plain(it.name)} | {_plain(accepted_values(it))} | {_plain(it.description)} |"
            for it in card.columns
        ),
    ]


def _plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", " ".join(text.split()))
