"""Multilayer perceptrons. A candidate's folds train together as one stacked network."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Family, row_weights
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph
from cardio_tune.models.training import Schedule, train_stack
from cardio_tune.scoring.metrics import Floats

_ACTIVATIONS = {"relu": (torch.relu, "Relu"), "tanh": (torch.tanh, "Tanh")}


class StackedMLP(nn.Module):
    """Independent MLPs of one shape, run as batched matrix products.

    Shape:
        - Input: (n_models, n_rows, widths[0])
        - Output: (n_models, n_rows)
    """

    def __init__(
        self, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str, dropout: float
    ) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)  # each (n_models, d_in, d_out)
        self.biases = nn.ParameterList(biases)  # each (n_models, 1, d_out)
        # Indexing a ParameterList on every step costs as much as a small layer.
        self._layers = list(zip(self.weights, self.biases, strict=True))
        self.activation = activation
        self.dropout = dropout

    @classmethod
    def initial(cls, n_models: int, d_in: int, params: Params) -> "StackedMLP":
        """Start every model from the same random weights, whatever the size of the stack."""
        widths = [d_in, *[params["width"]] * params["depth"], 1]
        weights, biases = [], []
        for d_from, d_to in itertools.pairwise(widths):
            bound = d_from**-0.5
            weights.append(torch.empty(d_from, d_to).uniform_(-bound, bound).repeat(n_models, 1, 1))
            biases.append(torch.zeros(n_models, 1, d_to))
        return cls(weights, biases, params["activation"], params["dropout"])

    def forward(self, x: Tensor) -> Tensor:
        activate, _ = _ACTIVATIONS[self.activation]
        *hidden, (last_weight, last_bias) = self._layers
        for weight, bias in hidden:
            x = activate(torch.baddbmm(bias, x, weight))
            if self.training and self.dropout:
                # The models share a mask: drawing one each would cost more than the layer.
                x = x * nn.functional.dropout(torch.ones_like(x[0]), self.dropout)
        return torch.baddbmm(last_bias, x, last_weight).squeeze(-1)

    def unstack(self, index: int, d_in: int) -> "StackedMLP":
        """Return one model as a stack of one, without the inputs that padded it."""
        weights = [weight.detach()[index : index + 1] for weight in self.weights]
        biases = [bias.detach()[index : index + 1] for bias in self.biases]
        weights[0] = weights[0][:, :d_in]
        return StackedMLP(weights, biases, self.activation, self.dropout).eval()


@dataclass(frozen=True)
class _NetworkScorer:
    network: StackedMLP

    def score(self, x: NDArray[np.float32]) -> Floats:
        with torch.inference_mode():
            return self.network(torch.from_numpy(x)[None])[0].double().numpy()

    def write(self, graph: Graph, x: str) -> str:
        arrays = self.weights()
        for layer in range(len(self.network.weights)):
            if layer:
                x = graph.op(_ACTIVATIONS[self.network.activation][1], x)
            x = graph.affine(x, arrays[f"weights.{layer}"], arrays[f"biases.{layer}"])
        return x

    def weights(self) -> dict[str, NDArray[np.float32]]:
        return {k: v[0].contiguous().numpy() for k, v in self.network.state_dict().items()}


def _fit(folds: Sequence[Fold], params: Params, seed: int) -> list[_NetworkScorer]:
    torch.manual_seed(seed)
    n_rows, d_in = np.max([fold.x.shape for fold in folds], axis=0).tolist()
    # Folds differ a little in size. Padding rows weigh nothing and padding features are zero.
    x = torch.zeros(len(folds), n_rows, d_in)
    y, weights = torch.zeros(2, len(folds), n_rows)
    for index, fold in enumerate(folds):
        n, d = fold.x.shape
        x[index, :n, :d] = torch.from_numpy(fold.x)
        y[index, :n] = torch.from_numpy(fold.y)
        weights[index, :n] = torch.from_numpy(row_weights(fold, params))
    stack = StackedMLP.initial(len(folds), d_in, params)
    schedule = Schedule(**{name: params[name] for name in Schedule._fields})
    train_stack(stack, x, y, weights, schedule)
    return [_NetworkScorer(stack.unstack(i, fold.x.shape[1])) for i, fold in enumerate(folds)]


FAMILY = Family(_fit, stacks_folds=True)
