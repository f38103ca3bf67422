"""Turning cells into numbers by a card's rules. Training and prediction share this code."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cardio_tune.exceptions import InputError
from cardio_tune.inputs.card import Card, Column, Outcome, cell_key
from cardio_tune.inputs.table import Table

# Beyond this, squares overflow float32 inside the learners.
_LARGEST_NUMBER = 1e15
_COMMA_NUMBER = re.compile(r"\s*[+-]?[\d.]*,[\d.,]+\s*")


@dataclass(frozen=True)
class Encoded:
    """A table as numbers.

    Attributes:
        values: (n_rows, n_columns). A category is its position in the card; missing is NaN.
        problems: Why each row that cannot be used cannot, by the row's position.
    """

    values: NDArray[np.float32]
    problems: dict[int, str]


@dataclass(frozen=True)
class Cells:
    """A column's distinct cells, so that each is parsed once however long the table is.

    Attributes:
        codes: Each row's position in `distinct`, or -1 where the frame has no value.
        numbers: Each distinct cell as a number, or NaN.
    """

    codes: NDArray[np.intp]
    distinct: pd.Index
    numbers: NDArray[np.float64]

    @classmethod
    def of(cls, column: pd.Series) -> "Cells":
        codes, distinct = pd.factorize(column.astype(str) if column.dtype == object else column)
        countable = distinct if distinct.dtype.kind in "biuf" else distinct.astype(str)
        numbers = pd.to_numeric(pd.Series(countable), errors="coerce")
        return cls(codes, distinct, numbers.to_numpy(np.float64, na_value=np.nan))

    def keys(self) -> list[str | None]:
        return [cell_key(cell) for cell in self.distinct]

    def id_codes(self) -> NDArray[np.intp]:
        """Return a code for each row that is equal where cells mean the same; -1 where missing."""
        return np.append(pd.factorize(np.array(self.keys(), object))[0], -1)[self.codes]

    @cached_property
    def words(self) -> list[int]:
        """The positions of the distinct cells that are neither a number nor missing."""
        unparsed = np.flatnonzero(np.isnan(self.numbers))
        cells = zip(unparsed.tolist(), self.distinct[unparsed], strict=True)
        return [position for position, cell in cells if cell_key(cell) is not None]

    def comma_numbers(self) -> list[int]:
        """Return the positions of the distinct cells like `1,5`, which could be read two ways."""
        return [it for it in self.words if _COMMA_NUMBER.fullmatch(str(self.distinct[it]))]

    def per_row(self, per_distinct: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.append(per_distinct, np.nan)[self.codes]


def encode(table: Table, card: Card) -> Encoded:
    """Encode the card's predictors. A row's result depends on that row alone."""
    found = [table.find(column.name, *column.aliases) for column in card.columns]
    absent = [column.name for column, it in zip(card.columns, found, strict=True) if it is None]
    if absent:
        raise InputError(
            f"{table.source} lacks the column(s) {', '.join(absent)}. "
            "Add them; a value that is not known may be left blank."
        )
    values = np.empty((len(table.frame), len(card.columns)), np.float32, order="F")
    problems: dict[int, str] = {}
    for position, (column, series) in enumerate(zip(card.columns, found, strict=True)):
        cells = Cells.of(series)
        read = _read_categories if column.categories else _read_numbers
        numbers, faults = read(cells, column)
        values[:, position] = cells.per_row(numbers)
        for row in np.flatnonzero(np.isin(cells.codes, list(faults))).tolist():
            code = cells.codes[row]
            problem = f"{column.name}: {str(cells.distinct[code])[:40]!r} {faults[code]}"
            problems[row] = f"{problems[row]}; {problem}" if row in problems else problem
    _blank_contradictions(values, card)
    for row in np.flatnonzero(np.isnan(values).all(axis=1)).tolist():
        problems.setdefault(row, "every predictor is missing")
    return Encoded(values, problems)


def encode_outcome(table: Table, outcome: Outcome) -> NDArray[np.float64]:
    """Return 1, 0 or NaN (missing) for each row, refusing any other value."""
    cells = Cells.of(table.column(outcome.name, *outcome.aliases))
    labels = {
        **dict.fromkeys(map(cell_key, outcome.positive), 1.0),
        **dict.fromkeys(map(cell_key, outcome.negative), 0.0),
        None: np.nan,
    }
    keys = cells.keys()
    for position, key in enumerate(keys):
        if key not in labels:
            raise table.row_error(
                int(np.argmax(cells.codes == position)),
                f"{outcome.name}: {str(cells.distinct[position])[:40]!r} is neither positive "
                f"({', '.join(outcome.positive)}) nor negative ({', '.join(outcome.negative)})",
            )
    return cells.per_row(np.array([labels[key] for key in keys]))


def _read_categories(cells: Cells, column: Column) -> tuple[NDArray[np.float64], dict[int, str]]:
    positions: dict[str | None, float] = {}
    for spellings in (column.categories.values(), column.categories.keys()):
        positions.update({cell_key(text): float(i) for i, text in enumerate(spellings)})
    positions.update(dict.fromkeys([None, *map(cell_key, column.missing_codes)], np.nan))
    keys = cells.keys()
    fault = f"is not one of {', '.join(column.categories)}"
    faults = {position: fault for position, key in enumerate(keys) if key not in positions}
    return np.array([positions.get(key, np.nan) for key in keys]), faults


def _read_numbers(cells: Cells, column: Column) -> tuple[NDArray[np.float64], dict[int, str]]:
    numbers = np.where(np.isin(cells.numbers, column.missing_codes), np.nan, cells.numbers)
    faults = dict.fromkeys(cells.words, "is not a number")
    faults.update(dict.fromkeys(cells.comma_numbers(), "needs a decimal point, and no comma"))
    low, high = column.range or (-_LARGEST_NUMBER, _LARGEST_NUMBER)
    outside = (numbers < low) | (numbers > high)
    fault = f"is outside {low:g} to {high:g} {column.unit}".rstrip()
    faults.update(dict.fromkeys(np.flatnonzero(outside).tolist(), fault))
    if column.plausible is not None:
        outside |= (numbers < column.plausible[0]) | (numbers > column.plausible[1])
    return np.where(outside, np.nan, numbers), faults


def _blank_contradictions(values: NDArray[np.float32], card: Card) -> None:
    names = [column.name for column in card.columns]
    for lower, column in enumerate(card.columns):
        if column.below is not None:
            upper = names.index(column.below)
            rows = values[:, lower] >= values[:, upper]
            values[rows, lower] = values[rows, upper] = np.nan
