import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from cardio_tune._resources import DATA, SEARCH_SPACES
from cardio_tune.models.folds import Development
from cardio_tune.scoring.objective import Objective
from cardio_tune.scoring.splits import make_split
from cardio_tune.search.evaluation import Evaluator
from cardio_tune.store.board import Store

COMMAND = str(Path(sys.executable).with_name("cardio-tune"))
FAMILIES = sorted(path.stem for path in SEARCH_SPACES.glob("*.yaml"))
CLEVELAND_CSV = DATA / "uci-cleveland.csv"


def cli(*arguments, **options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def cleveland_frame():
    return pd.read_csv(CLEVELAND_CSV)


def clinic_frame(n_rows=200, seed=0):
    """A simulated table whose outcome depends on age, pressure and smoking."""
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(
        {
            "age": random.randint(30, 80, n_rows),
            "pressure": random.normal(130, 15, n_rows).round(1),
            "noise": random.lognormal(size=n_rows).round(3),
            "smoker": random.choice(["never", "former", "current"], n_rows),
        }
    )
    logits = (frame.age - 55) / 12 + (frame.pressure - 130) / 15 + (frame.smoker == "current")
    return frame.assign(outcome=np.where(random.logistic(size=n_rows) < logits, "yes", "no"))


def split_of(dataset, test_size=0.2, seed=0):
    return make_split(dataset.labels, dataset.patients, dataset.sites, test_size, seed)


def evaluator_of(dataset, metric="log_loss"):
    development = Development.of(dataset, split_of(dataset))
    return Evaluator(development, Objective(metric, "0.5"), seed=0)


def stored_trials(store, name="cleveland"):
    return Store(store).board(name).trials()


def champion(summary):
    (row,) = (row for row in summary["rows"] if row["champion"])
    return row
