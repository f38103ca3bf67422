"""A folder on a pyarrow filesystem, whose files are written whole or not at all."""

import contextlib
import uuid
from dataclasses import dataclass
from pathlib import Path

import pyarrow.fs

from cardio_tune.exceptions import CardioTuneError, InputError


@dataclass(frozen=True)
class Folder:
    filesystem: pyarrow.fs.FileSystem
    path: str

    @classmethod
    def at(cls, location: str) -> "Folder":
        if "://" in location:
            raise InputError(f"The store must be a folder on this machine, but got {location!r}.")
        path = Path(location).expanduser().absolute()
        if path.is_file():
            raise InputError(f"The store must be a folder, but {location} is a file.")
        return cls(pyarrow.fs.LocalFileSystem(), path.as_posix())

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.filesystem, f"{self.path}/{name}")

    def names(self) -> list[str]:
        """List the entries, without files that are still being written."""
        selector = pyarrow.fs.FileSelector(self.path, allow_not_found=True)
        names = (entry.base_name for entry in self.filesystem.get_file_info(selector))
        return sorted(name for name in names if not name.startswith("."))

    def has(self, name: str) -> bool:
        return bool(self.filesystem.get_file_info(f"{self.path}/{name}").is_file)

    def read(self, name: str) -> bytes:
        with self.filesystem.open_input_stream(f"{self.path}/{name}", compression=None) as file:
            return file.readall()

    def write(self, name: str, content: bytes) -> None:
        staged = f".{uuid.uuid4().hex}"
        try:
            self.filesystem.create_dir(self.path)
            with self.filesystem.open_output_stream(f"{self.path}/{staged}") as file:
                file.write(content)
            self.filesystem.move(f"{self.path}/{staged}", f"{self.path}/{name}")
        except OSError as error:
            with contextlib.suppress(OSError):
                self.delete(staged)
            raise CardioTuneError(f"Could not write {self.path}/{name}: {error}") from error

    def delete(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self.filesystem.delete_file(f"{self.path}/{name}")
