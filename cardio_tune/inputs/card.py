"""A card says what a table's columns mean and how its cells are read."""

import re
from decimal import Decimal
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from cardio_tune.inputs.documents import Document

_MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_FLAGS = {"true": "1", "false": "0"}
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")


def name_key(name: object) -> str:
    """Return the form in which column names are compared: case and spacing do not count."""
    return re.sub(r"[\s_]+", "", str(name)).casefold()


def cell_key(cell: object) -> str | None:
    """Return the form in which cells are compared, or None for a missing value.

    `Male` equals ` male`, and `1` equals `1.0` and `True`.
    """
    text = " ".join(str(cell).split()).casefold()
    if text in _MISSING_WORDS:
        return None
    if _DECIMAL.fullmatch(text):
        return f"{Decimal(text).normalize() + 0:f}"
    return _FLAGS.get(text, text)


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("put yes, no, true and false in quotes")
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class NamedColumn(Document):
    """A column that is found in a table by its name or an alias."""

    name: Text
    aliases: tuple[Text, ...] = ()
    description: str = ""


class Column(NamedColumn):
    """One predictor: a category if it has `categories`, otherwise a number.

    Attributes:
        categories: Each code with its meaning. A cell may hold either.
        missing_codes: Numbers that stand for a missing value.
        range: A number outside it is refused, as a wrong unit or coding.
        plausible: A number outside it counts as missing, as a slip of entry.
        below: A column that must be larger. Where it is not, both count as missing.
    """

    unit: str = ""
    categories: dict[Text, Text] = Field(default_factory=dict)
    missing_codes: tuple[float, ...] = ()
    range: tuple[float, float] | None = None
    plausible: tuple[float, float] | None = None
    below: str | None = None


class Outcome(NamedColumn):
    """The column to predict, with the values that mean 1 and 0."""

    positive: tuple[Text, ...] = Field(min_length=1)
    negative: tuple[Text, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_disjoint(self) -> Self:
        if set(map(cell_key, self.positive)) & set(map(cell_key, self.negative)):
            raise ValueError("a value cannot be both positive and negative")
        return self


class Download(Document):
    """An address of a file, or of a zip archive that holds it as `member`."""

    url: str
    member: str | None = None


class SourceFile(Document):
    """One file of a dataset. `site` fills the card's site column for its rows."""

    name: str
    sha256: str | None = None
    site: str | None = None
    downloads: tuple[Download, ...] = ()

    @model_validator(mode="after")
    def _check_checksum(self) -> Self:
        if self.downloads and self.sha256 is None:
            raise ValueError("a file that is downloaded needs a sha256")
        return self


class Provenance(Document):
    """What a dataset is and where it comes from."""

    name: Text
    title: str = ""
    population: str = ""
    home: str = ""
    licence: str = ""
    credit: str = ""
    notes: tuple[str, ...] = ()


class Card(Provenance):
    """A table's predictors and outcome.

    Attributes:
        id: The column that `predict` copies to its output.
        group: The column whose equal values mark rows of one patient.
        site: The column that names each row's hospital.
        left_out: Columns that are not predictors, each with the reason.
    """

    files: tuple[SourceFile, ...] = ()
    outcome: Outcome
    columns: tuple[Column, ...] = Field(min_length=1)
    id: str | None = None
    group: str | None = None
    site: str | None = None
    left_out: dict[str, str] = Field(default_factory=dict)
    threshold: Text = "0.5"

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        names = [column.name for column in self.columns]
        keys = [name_key(name) for name in names]
        if len(set(keys)) < len(keys):
            raise ValueError("two columns have the same name")
        for name in (self.outcome.name, self.id, self.group, self.site, *self.left_out):
            if name is not None and name_key(name) in keys:
                raise ValueError(f"{name!r} has another role, so it cannot be a predictor")
        for column in self.columns:
            if column.below is not None and column.below not in names:
                raise ValueError(f"{column.name!r} is below {column.below!r}, which is no column")
        return self
