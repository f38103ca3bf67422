"""Training one network on several workers: Ray Train, DDP, and a Ray Data shard each."""

import contextlib
import os
import socket
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import ray.data
import ray.train
import ray.train.torch
import torch
import torch.distributed
from ray.train.backend import Backend
from ray.train.torch.config import _set_torch_distributed_env_vars, _TorchBackend
from torch import Tensor, nn

from cardio_tune.models.training import Task, Team, Trained, train

_STATE = "state.pt"
_N_RETRIES = 2


@dataclass(frozen=True)
class RayTrainer:
    """Trains a task on `n_workers` workers, with a GPU each if `use_gpu`.

    Attributes:
        scratch: A folder for checkpoints that every worker can reach.
    """

    n_workers: int
    use_gpu: bool
    scratch: str

    def __call__(self, task: Task) -> Trained:
        # Train holds each report until its next poll, which is every two seconds by default.
        os.environ["RAY_TRAIN_HEALTH_CHECK_INTERVAL_S"] = "0.1"
        ray.data.DataContext.get_current().enable_progress_bars = False
        rows = shardable_rows(task, self.n_workers)
        empty = torch.zeros(0)
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            result = ray.train.torch.TorchTrainer(
                _work,
                train_loop_config={"task": ray.put(replace(task, x=empty, y=empty, weights=empty))},
                torch_config=_FileRendezvous(
                    folder=folder, backend="nccl" if self.use_gpu else "gloo"
                ),
                scaling_config=ray.train.ScalingConfig(
                    num_workers=self.n_workers, use_gpu=self.use_gpu
                ),
                run_config=ray.train.RunConfig(
                    name="train",
                    storage_path=folder,
                    failure_config=ray.train.FailureConfig(max_failures=_N_RETRIES),
                    checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
                ),
                # In memory, since workers that hold every CPU would starve a lazy read.
                datasets={"train": ray.data.from_numpy(rows).materialize()},
            ).fit()
            return _load(result.checkpoint)


def shardable_rows(task: Task, n_workers: int) -> Any:
    """Return (n_rows, n_models, d_features + 2): features, label and weight, in a random order.

    Ray Data drops rows to make shards equal, so rows that weigh nothing make them equal first.
    Shards are runs of rows, so without the shuffle one worker would get all the generated beats.
    """
    joined = torch.cat([task.x, task.y[..., None], task.weights[..., None]], dim=-1)
    padded = nn.functional.pad(joined, (0, 0, 0, -joined.shape[1] % n_workers))
    rows = padded.transpose(0, 1).numpy()
    return rows[np.random.RandomState(task.seed).permutation(len(rows))]


def _work(config: dict[str, Any]) -> None:
    shard = ray.train.get_dataset_shard("train")
    assert shard is not None
    batches = [batch["data"] for batch in shard.iter_batches(batch_size=None)]
    rows = torch.from_numpy(np.concatenate(batches)).transpose(0, 1).contiguous()
    task = replace(
        ray.get(config["task"]), x=rows[..., :-2], y=rows[..., -2].long(), weights=rows[..., -1]
    )
    train(task, ray.train.torch.get_device(), _RayTeam())


class _RayTeam(Team):
    def __init__(self) -> None:
        self.rank, self.size = torch.distributed.get_rank(), torch.distributed.get_world_size()

    def wrap(self, module: nn.Module) -> nn.Module:
        return nn.parallel.DistributedDataParallel(module)

    def total(self, values: Tensor) -> Tensor:
        torch.distributed.all_reduce(values)
        return values

    def resume(self) -> Trained | None:
        checkpoint = ray.train.get_checkpoint()
        return None if checkpoint is None else _load(checkpoint)

    def end_epoch(self, state: Trained) -> None:
        with contextlib.ExitStack() as stack:
            checkpoint = None
            if self.rank == 0:
                folder = stack.enter_context(tempfile.TemporaryDirectory())
                torch.save(vars(state), Path(folder, _STATE))
                checkpoint = ray.train.Checkpoint.from_directory(folder)
            ray.train.report({"epoch": state.n_epochs}, checkpoint)


def _load(checkpoint: Any) -> Trained:
    with checkpoint.as_directory() as folder:
        return Trained(**torch.load(Path(folder, _STATE), "cpu", weights_only=True))


@dataclass
class _FileRendezvous(ray.train.torch.TorchConfig):
    """Workers meet in a file, since torch's usual meeting place listens on every interface."""

    folder: str = ""

    @property
    def backend_cls(self) -> type[Backend]:
        return _FileBackend


class _FileBackend(_TorchBackend):
    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        # A new file for each attempt, or a retry would find the last one's addresses.
        meeting = Path(tempfile.mkdtemp(dir=backend_config.folder), "meeting")
        worker_group.execute(_join, backend=backend_config.backend, address=meeting.as_uri())


def _join(backend: str, address: str) -> None:
    loopback = socket.if_indextoname(1)
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    _set_torch_distributed_env_vars()
    context = ray.train.get_context()
    torch.distributed.init_process_group(
        backend, address, rank=context.get_world_rank(), world_size=context.get_world_size()
    )
