"""How a search's lanes share the cluster's CPUs and GPUs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cardio_tune.exceptions import InputError

_LANES_PER_GPU = 4


@dataclass(frozen=True)
class Layout:
    """The lanes that run candidates side by side.

    Attributes:
        resources: What each lane reserves.
        n_workers: How many Ray Train workers a lane's networks train on; 1 means the lane itself.
    """

    n_lanes: int
    resources: Mapping[str, float]
    n_workers: int
    has_gpus: bool

    @classmethod
    def of(cls, cluster: Mapping[str, float], workers_per_trial: int) -> "Layout":
        n_cpus, n_gpus = max(1, int(cluster.get("CPU", 1))), int(cluster.get("GPU", 0))
        if workers_per_trial == 1:
            # Each lane has a CUDA context of its own, which costs memory.
            n_cpus = min(n_cpus, _LANES_PER_GPU * n_gpus or n_cpus)
            # A share of a GPU cannot span two, so it is a whole fraction.
            share = 1 / math.ceil(n_cpus / max(n_gpus, 1))
            gpus = {"GPU": math.floor(share * 10_000) / 10_000} if n_gpus else {}
            return cls(n_cpus, {"CPU": 1} | gpus, 1, bool(n_gpus))
        n_slots, unit = (n_gpus, "GPU") if n_gpus else (n_cpus, "CPU")
        check_workers(workers_per_trial, n_slots, unit)
        # A lane that held a CPU would keep its own workers from ever starting.
        return cls(n_slots // workers_per_trial, {"memory": 1e6}, workers_per_trial, bool(n_gpus))


def check_workers(n_workers: int, n_slots: int, unit: str = "CPU") -> None:
    if not 1 <= n_workers <= n_slots:
        raise InputError(
            f"--workers-per-trial must be from 1 to {n_slots}, as each worker needs a {unit} of "
            f"its own, but got {n_workers}."
        )
