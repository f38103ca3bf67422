"""The training loop for networks. It knows nothing of Ray, and runs where its tensors are."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class Schedule(NamedTuple):
    """AdamW with a learning rate that falls to zero along a cosine."""

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float


def train_stack(
    stack: nn.Module, x: Tensor, y: Tensor, weights: Tensor, schedule: Schedule
) -> None:
    """Train a stack of independent models, each on its own rows.

    Args:
        stack: Maps (n_models, batch_size, d_in) to logits (n_models, batch_size).
        x: (n_models, n_rows, d_in).
        y, weights: (n_models, n_rows).
    """
    n_rows = x.shape[1]
    n_batches = math.ceil(n_rows / schedule.batch_size)
    n_steps = schedule.epochs * n_batches
    parameters: list[Tensor] = list(stack.parameters())
    means, variances = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
    counters = [torch.zeros((), device=x.device) for _ in parameters]
    weights = weights * (n_batches / weights.sum(dim=1, keepdim=True))
    stack.train()
    for epoch in range(schedule.epochs):
        order = torch.randperm(n_rows, device=x.device)
        shuffled = (t.index_select(1, order).tensor_split(n_batches, 1) for t in (x, y, weights))
        batches = zip(*shuffled, strict=True)
        for step, (x_batch, y_batch, weight_batch) in enumerate(batches, epoch * n_batches):
            # A sum over the models leaves each one's gradient its own.
            loss = nn.functional.binary_cross_entropy_with_logits(
                stack(x_batch), y_batch, weight_batch, reduction="sum"
            )
            # The functional form spares each worker the second that torch.optim.AdamW takes
            # to import the compiler.
            adamw(
                parameters,
                [gradient.contiguous() for gradient in torch.autograd.grad(loss, parameters)],
                means,
                variances,
                [],
                counters,
                fused=True,
                amsgrad=False,
                maximize=False,
                beta1=0.9,
                beta2=0.99,
                eps=1e-8,
                lr=schedule.learning_rate * (1 + math.cos(math.pi * step / n_steps)) / 2,
                weight_decay=schedule.weight_decay,
            )
    stack.eval()
