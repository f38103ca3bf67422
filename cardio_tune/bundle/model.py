"""A pulled model of a table, and loading a model of either kind."""

from pathlib import Path

import numpy as np
import pandas as pd

from cardio_tune.bundle.beat_model import BeatModel
from cardio_tune.bundle.ensemble import Ensemble
from cardio_tune.bundle.folder import read_folder
from cardio_tune.inputs.beat_card import BeatCard
from cardio_tune.inputs.card import Card
from cardio_tune.inputs.encoding import encode
from cardio_tune.inputs.table import Table, TableSource, read_table


class TableModel(Ensemble[Card]):
    """Gives the risk of each row of a table."""

    def predict(self, patients: TableSource | Table) -> pd.DataFrame:
        """Score each row of a DataFrame or CSV file. Columns are matched by name.

        Returns:
            A row per input row, with its index: the id column if there is one, `risk`,
            `prediction` and `problem`. A row that cannot be scored has no risk or prediction,
            and `problem` says why; for the other rows it is empty.
        """
        table = patients if isinstance(patients, Table) else read_table(patients)
        encoded = encode(table, self.card)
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
        for name in (self.card.id, *table.id_names()):
            if name is not None and (ids := table.find(name)) is not None:
                columns = {str(ids.name).strip(): ids.array} | columns
                break
        return pd.DataFrame(columns, index=table.frame.index)


def load_model(folder: Path) -> TableModel | BeatModel:
    manifest, files = read_folder(folder)
    if isinstance(manifest.card, BeatCard):
        return BeatModel(manifest, manifest.card, files)
    return TableModel(manifest, manifest.card, files)
