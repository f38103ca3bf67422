"""Writing a card for a user's own table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cardio_tune.exceptions import InputError
from cardio_tune.inputs.card import Card, Column, Outcome, cell_key
from cardio_tune.inputs.documents import parse
from cardio_tune.inputs.encoding import Cells
from cardio_tune.inputs.table import Table

MAX_COLUMNS = 2000
_MAX_INTEGER_CODES = 5
_MAX_CATEGORIES = 100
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


def _as_list(values: object) -> list[str]:
    if values is None:
        return []
    return [str(it) for it in (values if isinstance(values, list | tuple | set) else [values])]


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
    id_name = None if table.id_name() in (*kept, outcome.name) else table.id_name()
    group = str(table.column(roles.group).name) if roles.group is not None else id_name
    columns = []
    for label, series in table.frame.items():
        column_name = str(label)
        if column_name in (outcome.name, id_name, group, *left_out):
            continue
        cells = Cells.of(series)
        if column_name not in kept and _is_id(column_name, cells):
            left_out[column_name] = "an id or row number"
        elif isinstance(column := _infer_column(column_name, cells), Column):
            columns.append(column)
        else:
            left_out[column_name] = column
    if not columns:
        raise InputError(f"{table.source} has no column that can predict {outcome.name}.")
    content = {"name": name, "outcome": outcome, "columns": columns, "left_out": left_out}
    return parse(Card, content | {"id": id_name, "group": group}, table.source)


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


def _infer_column(name: str, cells: Cells) -> Column | str:
    """Return the column, or the reason to leave it out."""
    numbers = np.unique(cells.numbers[~np.isnan(cells.numbers)])
    words = cells.words()
    n_word_rows = int(np.isin(cells.codes, words).sum())
    n_number_rows = int((~np.isnan(cells.per_row(cells.numbers))).sum())
    # A few words among many numbers are typos, which encoding then refuses by row.
    if n_number_rows > n_word_rows and (len(numbers) > _MAX_INTEGER_CODES or not words):
        are_codes = len(numbers) <= _MAX_INTEGER_CODES and (numbers == numbers.round()).all()
        if len(numbers) > 1 and not are_codes:
            return Column(name=name)
    elif len(words) > min(_MAX_CATEGORIES, max(n_word_rows // 2, _MAX_INTEGER_CODES)):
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
