"""What the network families share: from folds to a training task, and on to a scorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Context, StoppedEarlyError, row_weights
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph
from cardio_tune.models.training import Network, Schedule, Task, train
from cardio_tune.scoring.metrics import Floats


@dataclass(frozen=True)
class NetworkScorer:
    """A trained stack of one, which has a `write` method like `Scorer`'s."""

    network: Any

    def score(self, x: NDArray[np.float32]) -> Floats:
        return self.network.scores(torch.from_numpy(x))

    def write(self, graph: Graph, x: str) -> str:
        return self.network.write(graph, x)

    def weights(self) -> dict[str, NDArray[np.float32]]:
        return {name: it.contiguous().numpy() for name, it in self.network.state_dict().items()}


def fit_network(network: Network, folds: Sequence[Fold], params: Params, context: Context) -> None:
    """Train a stack that has a model for each fold."""
    n_rows, d_in = np.max([fold.x.shape for fold in folds], axis=0).tolist()
    # Folds differ a little in size. Padding rows weigh nothing and padding features are zero.
    x, weights = torch.zeros(len(folds), n_rows, d_in), torch.zeros(len(folds), n_rows)
    y = torch.zeros(len(folds), n_rows, dtype=torch.int64)
    for index, fold in enumerate(folds):
        n, d = fold.x.shape
        x[index, :n, :d] = torch.from_numpy(fold.x)
        y[index, :n] = torch.from_numpy(fold.y)
        weights[index, :n] = torch.from_numpy(row_weights(fold, params))
    schedule = Schedule(**{name: params[name] for name in Schedule._fields})
    held_out = torch.from_numpy(folds[0].held_out) if context.rungs else None
    run_task(Task(network, x, y, weights, schedule, context.seed, context.rungs, held_out), context)


def run_task(task: Task, context: Context) -> None:
    """Train wherever the context says, and leave the network on the CPU, ready to predict."""
    if context.trainer is None:
        trained = train(task, torch.device("cuda" if context.use_gpu else "cpu"))
    else:
        trained = context.trainer(task)
    task.network.cpu().eval().load_state_dict(trained.weights)
    if task.rungs is not None:
        task.rungs.losses.extend(trained.rung_losses)
    if trained.is_stopped:
        raise StoppedEarlyError
