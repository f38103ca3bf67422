"""A fitted model as the files of a pulled folder."""

import safetensors.numpy

from cardio_tune.bundle.folder import GRAPH, PREPROCESSING, WEIGHTS
from cardio_tune.models.calibration import Calibration
from cardio_tune.models.family import Scorer
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph


def export(fold: Fold, scorer: Scorer, calibration: Calibration) -> dict[str, bytes]:
    """Return the graph, the preprocessing and, for a network, its weights."""
    graph = Graph(fold.x.shape[1])
    risk = calibration.write_risk(graph, scorer.write(graph, graph.features), fold.n_outputs)
    files = {
        GRAPH: graph.serialise(risk, fold.n_outputs),
        PREPROCESSING: fold.preprocessing.to_bytes(),
    }
    if hasattr(scorer, "weights"):
        files[WEIGHTS] = safetensors.numpy.save(scorer.weights())
    return files
