"""Starting Ray on this machine, so that it listens on loopback only and calls nothing outside."""

import contextlib
import logging
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from unittest import mock

from cardio_tune.cluster import sweeper

_ENVIRONMENT = {
    # Without this, Ray asks for the machine's LAN address and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Other users of the machine can reach loopback. Ray keeps its first token for the life of
    # the process, and writes one into the home folder unless it is given one.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
    # There is a worker for every core.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


@contextlib.contextmanager
def local_ray() -> Iterator[None]:
    """Run a private Ray for the duration, unless this process is already connected to one."""
    with contextlib.ExitStack() as stack:
        with mock.patch.dict(os.environ, _ENVIRONMENT):
            import ray
        if not ray.is_initialized():
            stack.enter_context(mock.patch.dict(os.environ, _ENVIRONMENT))
            # Ray read the variable at import, which the caller may have done earlier.
            stack.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            folder = stack.enter_context(_swept_folder())
            stack.callback(ray.shutdown)
            # The API server asks cloud-metadata addresses where it is, even with the dashboard
            # and usage statistics off. The two monitors only cost start-up time.
            with mock.patch.multiple(
                "ray._private.node.Node",
                start_api_server=mock.DEFAULT,
                start_monitor=mock.DEFAULT,
                start_log_monitor=mock.DEFAULT,
            ):
                ray.init(
                    address="local",
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    _temp_dir=folder,
                )
        yield


@contextlib.contextmanager
def _swept_folder() -> Iterator[str]:
    # Ray's sockets live here, and their paths must be short.
    root = os.environ.get("RAY_TMPDIR", "/tmp" if os.name == "posix" else None)
    folder = tempfile.mkdtemp(prefix="cardio-", dir=root)
    with subprocess.Popen(
        [sys.executable, "-P", sweeper.__file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield folder
