"""Loading any DATASET argument into labelled, encoded rows."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cardio_tune.datasets.audit import patient_numbers, refuse_leaks
from cardio_tune.datasets.cards import builtin_card_path, builtin_names, read_card
from cardio_tune.datasets.files import fetch_file
from cardio_tune.datasets.inference import Roles, infer_card
from cardio_tune.exceptions import InputError, unknown_name
from cardio_tune.inputs.card import Card
from cardio_tune.inputs.encoding import Cells, encode, encode_outcome
from cardio_tune.inputs.table import Table, TableSource, read_table


@dataclass(frozen=True)
class Dataset:
    """The rows of a table that have an outcome.

    Attributes:
        values: (n_rows, n_columns), encoded by the card.
        labels: (n_rows,), 1 for the positive outcome.
        patients: (n_rows,), equal for rows that must stay on one side of every split.
        sites: (n_rows,), each row's position in `site_names`; all 0 without sites.
        n_unlabelled: Rows that were left out for having no outcome.
    """

    card: Card
    values: NDArray[np.float32]
    labels: NDArray[np.int8]
    patients: NDArray[np.int32]
    sites: NDArray[np.int32]
    site_names: tuple[str, ...]
    n_unlabelled: int

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the values and outcomes, whatever the form of the file that held them."""
        values = np.nan_to_num(self.values, nan=np.inf)
        return hashlib.sha256(values.tobytes() + self.labels.tobytes()).hexdigest()


def load_dataset(source: TableSource, roles: Roles | None = None) -> Dataset:
    """Load a built-in dataset, a card, or a table whose card is inferred from `roles`."""
    roles = roles or Roles()
    table, card = open_source(source)
    if card is not None:
        if any(vars(roles).values()):
            raise InputError(
                f"{source} has a card, which already says what each column is. --target, "
                "--positive, --group, --drop and --keep are for a table of your own."
            )
        for name in filter(None, (card.group, card.site)):
            # Elsewhere these are optional, but a search without them would leak.
            table.column(name)
        dataset = apply_card(table, card)
    else:
        name = "table" if isinstance(source, pd.DataFrame) else Path(source).stem
        dataset = apply_card(table, infer_card(table, name, roles))
        refuse_leaks(table.source, dataset.card, dataset.values, dataset.labels, roles.keep)
    return dataset


def card_path(source: TableSource) -> Path | None:
    """Return the card that `source` names, or None if it is a table."""
    if not isinstance(source, str | os.PathLike):
        return None
    if isinstance(source, str) and source in builtin_names():
        return builtin_card_path(source)
    path = Path(source)
    if not path.exists():
        if str(source) == path.stem:
            raise unknown_name("dataset or file", str(source), builtin_names())
        raise InputError(f"{path} does not exist.")
    return path if path.suffix.lower() in (".yaml", ".yml") else None


def open_source(source: TableSource) -> tuple[Table, Card | None]:
    """Return the rows that `source` names, and their card if they have one."""
    path = card_path(source)
    if path is None:
        return read_table(source), None
    card = read_card(path)
    if not card.files:
        raise InputError(f"{path} names no data. Add `files: [{{name: FILE.csv}}]`.")
    tables = [read_table(fetch_file(file, path.parent)) for file in card.files]
    frames = [
        table.frame.assign(**{card.site: file.site}) if card.site and file.site else table.frame
        for table, file in zip(tables, card.files, strict=True)
    ]
    if any(set(frame) != set(frames[0]) for frame in frames):
        raise InputError(f"{path}: its files do not all have the same columns.")
    label = tables[0].source if len(tables) == 1 else str(source)
    return Table(pd.concat(frames, ignore_index=True), label), card


def apply_card(table: Table, card: Card) -> Dataset:
    """Encode a labelled table, refusing the first labelled row that breaks the card."""
    encoded = encode(table, card)
    outcomes = encode_outcome(table, card.outcome)
    labelled = ~np.isnan(outcomes)
    if faulty := sorted(row for row in encoded.problems if labelled[row]):
        others = f", and the {len(faulty) - 1:,} other faulty row(s)" if faulty[1:] else ""
        problem = encoded.problems[faulty[0]]
        raise table.row_error(faulty[0], f"{problem}. Correct or remove it{others}")
    if not labelled.any():
        raise InputError(f"{table.source} has no row with a value of {card.outcome.name}.")
    values = np.ascontiguousarray(encoded.values[labelled])
    group = table.find(card.group) if card.group else None
    ids = None if group is None else Cells.of(group).id_codes()[labelled]
    site = table.find(card.site) if card.site else None
    sites, site_names = np.zeros(len(values)), []
    if site is not None:
        sites, site_names = pd.factorize(site[labelled].fillna("").astype(str), sort=True)
    return Dataset(
        card=card,
        values=values,
        labels=outcomes[labelled].astype(np.int8),
        patients=patient_numbers(values, ids),
        sites=sites.astype(np.int32),
        site_names=tuple(site_names),
        n_unlabelled=int((~labelled).sum()),
    )
