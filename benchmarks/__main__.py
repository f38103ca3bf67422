"""Run a measurement and print its figures. A search is run over several seeds."""

import argparse
import os
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import honesty, records

_SEARCHES = {it.__name__: it for it in (honesty.cleveland, honesty.shuffled, honesty.simulated)}
_RECORDS = {it.__name__: it for it in (records.ingestion, records.labelling, records.detection)}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("name", choices=_SEARCHES | _RECORDS)
parser.add_argument("--seeds", type=int, default=10, help="how many seeds")
parser.add_argument("--seconds", type=float, default=60, help="the budget of each search")
parser.add_argument("--model", type=Path, default="model", help="a pulled model of mitbih")
parser.add_argument("--json", action="store_true")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    if arguments.name in _RECORDS:
        data = Path(os.environ["CARDIO_TUNE_DATA"])
        figures = pd.Series(_RECORDS[arguments.name](data, arguments.model, Path(scratch)))
    else:
        seeds = range(100, 100 + arguments.seeds)
        search = _SEARCHES[arguments.name]
        runs = [search(seed, arguments.seconds, Path(scratch, str(seed))) for seed in seeds]
        figures = pd.DataFrame(runs, index=seeds)
        figures = pd.concat([figures, figures.agg(["mean", "sem"])])
print(figures.to_json(orient="index") if arguments.json else figures.round(4).to_string())
