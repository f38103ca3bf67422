"""Writing a card for a user's own table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cardio_tune.exceptions import InputError
from cardio_tune.inputs.card import Card, Column, Outcome, cell_key, name_key
from cardio_tune.inputs.documents import parse
from cardio_tune.inputs.encoding import Cells
from cardio_tune.inputs.table import Table

MAX_COLUMNS = 2000
_MAX_INTEGER_CODES = 5
_MAX_CATEGORIES = 100
_STRAY_SHARE = 0.02
_POSITIVE_WORDS = {"1", "yes", "y", "positive", "present", "presence", "disease", "diseased"}
# A column named so holds some other id: of a visit, a doctor or a sample.
_OTHER_ID = re.compile(r".*([\s_.-](id|ID|Id)|[a-z](ID|Id))|Unnamed: \d+|")


@dataclass(frozen=True)
class Roles:
    """What the user said about a table's columns.

    Attributes:
        positive: The outcome values that mean 1.
        keep: Columns to use even though they look like an id or a leak.
    """

    target: str | None = None
    positive: Sequence[str] = ()
    group: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()

    @classmethod
    def parse(
        cls, target: str | None, positive: object, group: str | None, drop: object, keep: object
    ) -> "Roles":
        """Take each list as a sequence, one value or None. `positive` may also be `1,2,3`."""
        if isinstance(positive, str):
            positive = positive.split(",")
        return cls(target, _as_list(positive), group, _as_list(drop), _as_list(keep))


def _as_list(values: Any) -> list[str]:
    if values is None:
        return []
    return [str(it) for it in (values if pd.api.types.is_list_like(values) else [values])]


def infer_card(table: Table, name: str, roles: Roles) -> Card:
    """Decide which columns are numbers, which are categories and which are left out."""
    if roles.target is None:
        raise InputError(
            f"{table.source}: name the outcome column with --target. "
            f"The columns are: {', '.join(map(str, table.frame.columns[:40]))}."
        )
    if table.frame.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"{table.source} has {table.frame.shape[1]:,} columns; the limit is {MAX_COLUMNS:,}."
        )
    outcome = _infer_outcome(table, table.column(roles.target), roles.positive)
    kept = {str(table.column(name).name) for name in roles.keep}
    left_out = {str(table.column(name).name): "named by --drop" for name in roles.drop}
    set_aside = {outcome.name, *kept, *left_out}
    ids = [name for name in table.id_names() if name not in set_aside]
    group = _find_group(table, roles.group, set_aside)
    left_out |= dict.fromkeys(ids[1:], "an id")
    patients = None if group is None else Cells.of(table.column(group)).id_codes()
    columns = []
    for label, series in table.frame.items():
        column_name = str(label)
        if column_name in (outcome.name, group, *ids, *left_out):
            continue
        cells = Cells.of(series)
        if column_name not in kept and _is_id(column_name, cells):
            left_out[column_name] = "an id or row number"
        elif isinstance(column := _infer_column(column_name, cells, patients), Column):
            columns.append(column)
        else:
            left_out[column_name] = column
    if not columns:
        raise InputError(f"{table.source} has no column that can predict {outcome.name}.")
    content = {"name": name, "outcome": outcome, "columns": columns, "left_out": left_out}
    return parse(Card, content | {"id": next(iter(ids), None), "group": group}, table.source)


def _find_group(table: Table, chosen: str | None, set_aside: set[str]) -> str | None:
    """Return the id that marks a patient's rows, or stop at one that repeats and might."""
    if chosen is not None:
        return str(table.column(chosen).name)
    other_ids = (name for name in map(str, table.frame.columns) if _OTHER_ID.fullmatch(name))
    patient_ids = [name for name in table.patient_names() if name not in set_aside]
    # Namesakes make a name a worse guide than an id beside it.
    patient_ids.sort(key=lambda name: name_key(name).endswith("name"))
    for name in patient_ids[:1] or dict.fromkeys([*table.id_names(), *other_ids]):
        codes = Cells.of(table.column(name)).id_codes()
        known = codes[codes >= 0]
        if name in set_aside or not 1 < len(np.unique(known)) < len(known):
            continue
        if name in table.id_names():
            return name
        raise InputError(
            f"{table.source}: values of {name!r} repeat. If it names the patient, pass "
            f"--group {name!r} to keep each one's rows together; if not, --drop {name!r}."
        )
    return None


def _infer_outcome(table: Table, column: pd.Series, chosen: Sequence[str]) -> Outcome:
    cells = Cells.of(column)
    if len(cells.distinct) > _MAX_CATEGORIES:
        raise InputError(
            f"{table.source}: {column.name} has {len(cells.distinct):,} different values, so it "
            "is not a yes-or-no outcome. Name another column with --target."
        )
    values = _spellings(cells)
    prefix = f"{table.source}: {column.name} holds {', '.join(values.values()) or 'no values'}"
    if len(values) < 2:
        raise InputError(f"{prefix}. An outcome needs two different values.")
    if chosen:
        positive = {cell_key(value) for value in chosen}
        if not positive < values.keys():
            raise InputError(f"{prefix}. --positive must name some of these, and not all.")
    else:
        positive = {key for key in values if key in _POSITIVE_WORDS}
        # In a 1/2 coding, 1 is as often "no" as "yes".
        if len(values) > 2 or len(positive) != 1 or ("1" in values and "2" in values):
            raise InputError(f"{prefix}. Say which mean disease with --positive VALUE[,VALUE].")
    return Outcome(
        name=str(column.name),
        positive=tuple(text for key, text in values.items() if key in positive),
        negative=tuple(text for key, text in values.items() if key not in positive),
    )


def _is_id(name: str, cells: Cells) -> bool:
    if _OTHER_ID.fullmatch(name):
        return True
    numbers = cells.numbers
    if len(numbers) < max(len(cells.codes), 2) or not (numbers == numbers.round()).all():
        return False
    # Whole numbers that never repeat, and that run in order or leave almost no gap.
    steps = np.diff(numbers)
    return bool((steps > 0).all() or (steps < 0).all() or np.ptp(numbers) < 2 * len(numbers))


def _infer_column(name: str, cells: Cells, patients: NDArray[np.intp] | None) -> Column | str:
    """Return the column, or the reason to leave it out."""
    numbers = np.unique(cells.numbers[~np.isnan(cells.numbers)])
    words = cells.words
    is_word = np.isin(cells.codes, words)
    n_number_rows = int((~np.isnan(cells.per_row(cells.numbers))).sum())
    are_codes = len(numbers) <= _MAX_INTEGER_CODES and (numbers == numbers.round()).all()
    # Words among numbers are typos or markers, which encoding then refuses by row.
    if (
        (not are_codes and len(numbers) > max(len(words), 1))
        or 0 < is_word.sum() < _STRAY_SHARE * n_number_rows
        or len(cells.comma_numbers()) > len(words) / 2
    ):
        return Column(name=name)
    # A name repeats with every visit, so patients are counted and not rows.
    n_holders = is_word.sum() if patients is None else len(np.unique(patients[is_word]))
    if len(words) > min(_MAX_CATEGORIES, max(n_holders // 2, _MAX_INTEGER_CODES)):
        return "text or dates with too many different values"
    values = _spellings(cells)
    if len(values) < 2:
        return "the same in every row"
    return Column(name=name, categories=dict.fromkeys(values.values(), ""))


def _spellings(cells: Cells) -> dict[str | None, str]:
    """Map each distinct value's key to one spelling, in an order that ignores the rows' order."""
    found = {
        key: (number, key, key if np.isfinite(number) else " ".join(str(cell).split()))
        for key, cell, number in zip(
            cells.keys(), cells.distinct, np.nan_to_num(cells.numbers, nan=np.inf), strict=True
        )
        if key is not None
    }
    return {key: text for _, key, text in sorted(found.values())}
