"""Run a measurement over several seeds, and print each seed's figures with their mean."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import honesty

_MEASUREMENTS = {it.__name__: it for it in (honesty.cleveland, honesty.shuffled, honesty.simulated)}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("name", choices=_MEASUREMENTS)
parser.add_argument("--seeds", type=int, default=10, help="how many seeds")
parser.add_argument("--seconds", type=float, default=60, help="the budget of each search")
parser.add_argument("--json", action="store_true")
arguments = parser.parse_args()

runs = []
for seed in range(100, 100 + arguments.seeds):
    with tempfile.TemporaryDirectory() as store:
        figures = _MEASUREMENTS[arguments.name](seed, arguments.seconds, Path(store))
    runs.append(pd.Series(figures, name=seed))
table = pd.DataFrame(runs)
table = pd.concat([table, table.agg(["mean", "sem"])])
print(table.to_json(orient="index") if arguments.json else table.round(4).to_string())
