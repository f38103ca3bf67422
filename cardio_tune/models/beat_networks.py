"""What the CNN and the LSTM share: augmentation, and a head that joins waves and context."""

import abc
from collections.abc import Callable

import torch
from torch import Tensor, nn

from cardio_tune.inputs.beat_view import BeatView
from cardio_tune.models.candidate import Params
from cardio_tune.models.family import Context, Family, fold_by_fold
from cardio_tune.models.folds import Fold
from cardio_tune.models.graph import Graph
from cardio_tune.models.networks import NetworkScorer, fit_network
from cardio_tune.models.training import Network

_D_WAVES = 32
_D_HEAD = 96


class Encoder(nn.Module, abc.ABC):
    """Sums up a beat's waves.

    Shape:
        - Input: (n_rows, n_channels, length)
        - Output: (n_rows, d_out)
    """

    d_out: int

    @abc.abstractmethod
    def write(self, graph: Graph, waves: str) -> str:
        """Add the same function to `graph`, in float32."""


class BeatNetwork(Network):
    def __init__(self, encoder: Encoder, view: BeatView, n_classes: int, params: Params) -> None:
        super().__init__()
        self.encoder = encoder
        self.summary = nn.Linear(encoder.d_out, _D_WAVES)
        self.hidden = nn.Linear(_D_WAVES + len(view.context), _D_HEAD)
        self.output = nn.Linear(_D_HEAD, n_classes)
        self._wave_shape = (view.n_channels, view.length)
        self._sizes = [view.n_channels * view.length, len(view.context)]
        self._params = params

    def forward(self, x: Tensor) -> Tensor:
        params, x = self._params, x[0]
        if self.training and params["noise"]:
            x = x + params["noise"] * torch.randn_like(x)
        waves, context = x.split(self._sizes, dim=1)
        if self.training:
            gain = (params["gain"] * torch.randn_like(x[:, :1])).exp()
            waves = waves * torch.where(torch.rand_like(gain) < params["flip"], -gain, gain)
        summary = self.summary(self.encoder(waves.unflatten(1, self._wave_shape))).relu()
        summary = nn.functional.dropout(summary, params["dropout"], self.training)
        return self.output(self.hidden(torch.cat([summary, context], dim=1)).relu())[None]

    def write(self, graph: Graph, x: str) -> str:
        d_waves, d_context = self._sizes
        waves, context = (
            graph.op("Slice", x, graph.integers(start), graph.integers(stop), graph.integers(1))
            for start, stop in ((0, d_waves), (d_waves, d_waves + d_context))
        )
        waves = graph.reshape(graph.to_float(waves), -1, *self._wave_shape)
        summary = _linear(graph, graph.to_double(self.encoder.write(graph, waves)), self.summary)
        joined = graph.op("Concat", graph.op("Relu", summary), context, axis=1)
        return _linear(graph, graph.op("Relu", _linear(graph, joined, self.hidden)), self.output)


def beat_family(make_encoder: Callable[[BeatView, Params], Encoder]) -> Family:
    def fit(fold: Fold, params: Params, context: Context) -> NetworkScorer:
        view = fold.preprocessing
        if not isinstance(view, BeatView) or not view.n_channels:
            raise ValueError("this family needs the waves of beats.")
        torch.manual_seed(context.seed)
        network = BeatNetwork(make_encoder(view, params), view, fold.n_outputs, params)
        fit_network(network, [fold], params, context)
        return NetworkScorer(network)

    return Family(fold_by_fold(fit), has_epochs=True)


def float_constant(graph: Graph, tensor: Tensor) -> str:
    return graph.constant(tensor.detach().numpy(), "float32")


def _linear(graph: Graph, x: str, layer: nn.Linear) -> str:
    return graph.affine(x, layer.weight.detach().numpy().T, layer.bias.detach().numpy())
