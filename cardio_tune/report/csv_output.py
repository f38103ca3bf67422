"""CSV that a spreadsheet opens as data, never as formulas."""

import csv
import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from cardio_tune.scoring.metrics import CLASS_METRICS, METRICS
from cardio_tune.search.summary import Row, Summary

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"(?![+-]?\d+(\.\d*)?$)\s*[=+\-@]|[\t\r]")
_METRICS = tuple(dict.fromkeys(METRICS + CLASS_METRICS))
_IDENTITY = ("model", "family", "kind", "champion", "tied", "threshold")


def write_predictions(predictions: "pd.DataFrame", file: TextIO) -> None:
    columns = []
    for _, column in predictions.items():
        cells = column.to_numpy(object, na_value=None).tolist()
        columns.append(cells if column.dtype.kind in "iuf" else map(_inert, cells))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_inert, predictions.columns))
    writer.writerows(zip(*columns, strict=True))


def write_rows(rows: Sequence[tuple[Summary, Row]], file: TextIO) -> None:
    """Write leaderboard rows, each with the leaderboard that it is from."""
    writer = csv.writer(file, lineterminator="\n")
    views = [f"{view}_{metric}" for view in ("validation", "test") for metric in _METRICS]
    bounds = [f"test_{metric}_{end}" for metric in _METRICS for end in ("low", "high")]
    writer.writerow(["leaderboard", "patients_shared", *_IDENTITY, *views, *bounds, "params"])
    for summary, row in rows:
        intervals = row["test_interval"] or {}
        writer.writerow(
            [
                _inert(summary["name"]),
                summary["patients_shared"],
                *(row[key] for key in _IDENTITY),
                *((row[view] or {}).get(it) for view in ("validation", "test") for it in _METRICS),
                *(end for metric in _METRICS for end in intervals.get(metric, (None, None))),
                json.dumps(row["params"]),
            ]
        )


def _inert(cell: object) -> object:
    return f"'{cell}" if cell and isinstance(cell, str) and _FORMULA.match(cell) else cell
