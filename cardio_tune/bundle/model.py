"""A pulled model, loaded and ready to predict."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cardio_tune.bundle.folder import GRAPH, PREPROCESSING, read_folder
from cardio_tune.bundle.member import Member
from cardio_tune.inputs.encoding import encode
from cardio_tune.inputs.table import Table, TableSource, read_table


class Model:
    """A pulled model.

    Attributes:
        manifest: Its columns, outcome, threshold and scores.
    """

    def __init__(self, folder: Path) -> None:
        self.manifest, files = read_folder(folder)
        self._members = [
            Member(files[f"{member.id}.{GRAPH}"], files[f"{member.id}.{PREPROCESSING}"])
            for member in self.manifest.members
        ]

    def predict(self, patients: TableSource | Table) -> pd.DataFrame:
        """Score each row of a DataFrame or CSV file. Columns are matched by name.

        Returns:
            A row per input row, with its index: the id column if there is one, `risk`,
            `prediction` and `problem`. A row that cannot be scored has no risk or prediction,
            and `problem` says why; for the other rows it is empty.
        """
        table = patients if isinstance(patients, Table) else read_table(patients)
        encoded = encode(table, self.manifest.card)
        refused = np.zeros(len(table.frame), bool)
        refused[list(encoded.problems)] = True
        problems = np.full(len(refused), "", object)
        problems[list(encoded.problems)] = list(encoded.problems.values())
        risks = np.where(refused, np.nan, self.risks(encoded.values))
        flagged = (risks >= self.manifest.threshold).astype(np.int64)
        columns = {
            "risk": risks,
            "prediction": pd.arrays.IntegerArray(flagged, refused),
            "problem": problems,
        }
        for name in (self.manifest.card.id, *table.id_names()):
            if name is not None and (ids := table.find(name)) is not None:
                columns = {str(ids.name).strip(): ids.array} | columns
                break
        return pd.DataFrame(columns, index=table.frame.index)

    def risks(self, values: NDArray[np.float32]) -> NDArray[np.float64]:
        """Map encoded rows (n_rows, n_columns) to risks (n_rows,)."""
        return np.mean([member.risks(values) for member in self._members], axis=0)
