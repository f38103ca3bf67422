"""Multilayer perceptrons. A candidate's folds train together as one stacked network."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Context, Family
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph
from cardio_tune.models.networks import NetworkScorer, fit_network
from cardio_tune.models.training import Network

_ACTIVATIONS = {"relu": (torch.relu, "Relu"), "tanh": (torch.tanh, "Tanh")}


class StackedMLP(Network):
    """Independent MLPs of one shape, run as batched matrix products."""

    def __init__(self, weights: Sequence[Tensor], biases: Sequence[Tensor], params: Params) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)  # each (n_models, d_in, d_out)
        self.biases = nn.ParameterList(biases)  # each (n_models, 1, d_out)
        # Indexing a ParameterList on every step costs as much as a small layer.
        self._layers = list(zip(self.weights, self.biases, strict=True))
        self._params = params

    @classmethod
    def initial(cls, n_models: int, d_in: int, n_outputs: int, params: Params) -> "StackedMLP":
        """Start every model from the same random weights, whatever the size of the stack."""
        widths = [d_in, *[params["width"]] * params["depth"], n_outputs]
        weights, biases = [], []
        for d_from, d_to in itertools.pairwise(widths):
            bound = d_from**-0.5
            weights.append(torch.empty(d_from, d_to).uniform_(-bound, bound).repeat(n_models, 1, 1))
            biases.append(torch.zeros(n_models, 1, d_to))
        return cls(weights, biases, params)

    def forward(self, x: Tensor) -> Tensor:
        activate, _ = _ACTIVATIONS[self._params["activation"]]
        dropout, noise = self._params["dropout"], self._params.get("noise", 0)
        *hidden, (last_weight, last_bias) = self._layers
        # The models share their noise and masks: drawing one each would cost more than a layer.
        if self.training and noise:
            x = x + noise * torch.randn_like(x[0])
        for weight, bias in hidden:
            x = activate(torch.baddbmm(bias, x, weight))
            if self.training and dropout:
                x = x * nn.functional.dropout(torch.ones_like(x[0]), dropout)
        return torch.baddbmm(last_bias, x, last_weight)

    def unstack(self, index: int, d_in: int) -> "StackedMLP":
        """Return one model as a stack of one, without the inputs that padded it."""
        weights = [weight.detach()[index : index + 1] for weight in self.weights]
        biases = [bias.detach()[index : index + 1] for bias in self.biases]
        weights[0] = weights[0][:, :d_in]
        return StackedMLP(weights, biases, self._params)

    def write(self, graph: Graph, x: str) -> str:
        for position, (weight, bias) in enumerate(self._layers):
            if position:
                x = graph.op(_ACTIVATIONS[self._params["activation"]][1], x)
            x = graph.affine(x, weight.detach()[0].numpy(), bias.detach()[0].numpy())
        return x


def _fit(folds: Sequence[Fold], params: Params, context: Context) -> list[NetworkScorer]:
    torch.manual_seed(context.seed)
    widths = [fold.x.shape[1] for fold in folds]
    stack = StackedMLP.initial(len(folds), int(np.max(widths)), folds[0].n_outputs, params)
    fit_network(stack, folds, params, context)
    return [NetworkScorer(stack.unstack(index, d_in)) for index, d_in in enumerate(widths)]


FAMILY = Family(_fit, stacks_folds=True, has_epochs=True)
