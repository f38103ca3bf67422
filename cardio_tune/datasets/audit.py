"""Checks that keep a table's faults from becoming a score."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cardio_tune.exceptions import InputError
from cardio_tune.inputs.card import Card, name_key

_FOLLOW_UP = re.compile(r"time|futime|(survival|follow-?up)(time|days|months|years)?")
_GIVEAWAY_AUC = 0.98
# In a table coarser than this, equal rows are coincidence and could not be kept together.
_MIN_DISTINCT_ROWS = 40
_MAX_EQUAL_SHARE = 0.1


def refuse_leaks(
    source: str,
    card: Card,
    values: NDArray[np.floating],
    labels: NDArray[np.int8],
    keep: Collection[str],
) -> None:
    """Stop at a column that is follow-up time or that gives the outcome away."""
    kept = set(map(name_key, keep))
    for column, cells in zip(card.columns, values.T, strict=True):
        if name_key(column.name) in kept:
            continue
        if _FOLLOW_UP.fullmatch(name_key(column.name)):
            cause = "looks like follow-up time, which is known only after the outcome"
        elif (auc := _auc_alone(cells, labels, bool(column.categories))) >= _GIVEAWAY_AUC:
            cause = f"gives the outcome away (AUC {auc:.3f} on its own)"
        else:
            continue
        raise InputError(
            f"{source}: the column {column.name!r} {cause}. Leave it out with "
            f"--drop {column.name!r}, or use it all the same with --keep {column.name!r}."
        )


def patient_numbers(
    values: NDArray[np.floating], ids: NDArray[np.intp] | None
) -> NDArray[np.int32]:
    """Number the patients from 0. Rows that share an id, or are copies, are one patient.

    Args:
        values: (n_rows, n_columns), encoded.
        ids: (n_rows,), a code for each row's id, or -1 where it has none.
    """
    links = [] if ids is None else [np.where(ids < 0, -1 - np.arange(len(ids)), ids)]
    twins = pd.factorize(row_hashes(values))[0]
    sizes = np.bincount(twins)
    if len(sizes) >= _MIN_DISTINCT_ROWS and sizes.max() <= _MAX_EQUAL_SHARE * len(values):
        links.append(twins)
    patients = pd.Series(np.arange(len(values)))
    last_total = -1
    # Each row takes the lowest number among the rows linked to it, until none changes.
    while (total := int(patients.sum())) != last_total:
        last_total = total
        for link in links:
            patients = patients.groupby(link).transform("min")
    return pd.factorize(patients)[0].astype(np.int32)


def row_hashes(values: NDArray[np.floating]) -> NDArray[np.uint64]:
    return pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()


def _auc_alone(cells: NDArray[np.floating], labels: NDArray[np.int8], is_category: bool) -> float:
    column = pd.Series(cells)
    if is_category:
        orders = [pd.Series(labels).groupby(column, dropna=False).transform("mean")]
    else:
        # Being missing can give the outcome away too, as a date of death does.
        orders = [column.fillna(-np.inf), column.fillna(np.inf)]
    n_positive = int(labels.sum())
    n_pairs = n_positive * (len(labels) - n_positive)
    wins = (order.rank()[labels == 1].sum() - n_positive * (n_positive + 1) / 2 for order in orders)
    return float(max(0.5 + abs(n_wins / n_pairs - 0.5) for n_wins in wins))
