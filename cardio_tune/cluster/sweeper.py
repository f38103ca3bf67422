"""A script that clears up after a private Ray once its standard input closes.

The input closes when the driver ends, however it ends. After a `kill -9`, Ray's agents would
otherwise spend a minute trying to report it, and Ray's folder would stay for good.
"""

import contextlib
import shutil
import sys
from pathlib import Path

import psutil


def sweep(folder: Path) -> None:
    """Kill the Ray processes that keep their logs in `folder`, and remove it."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name().startswith("ray") and any(
                folder in Path(file.path).parents for file in process.open_files()
            ):
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    sweep(Path(sys.argv[1]).resolve())
