"""Big immutable files under one fsspec URL."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import fsspec
import numpy as np
from fsspec.implementations.local import LocalFileSystem
from numpy.typing import NDArray

from pipeline.errors import InputError

Writer = Callable[[IO[bytes]], object]


class Blobs:
    """Names are made by the store, never by a user."""

    def __init__(self, url: str, cache: Path) -> None:
        try:
            self._url, (_, self.root) = url, fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise InputError(f"PARTWISE_BLOB_URL: {error}.") from None
        self.local = isinstance(self.fs, LocalFileSystem)
        self.folder = Path(self.root) if self.local else cache / "blobs"

    @property
    def fs(self) -> Any:
        """fsspec keeps one for each process. A remote one can't be used across a fork."""
        return fsspec.url_to_fs(self._url, use_listings_cache=False)[0]

    def write(self, name: str, writer: Writer) -> None:
        """The blob appears whole or not at all, and is on disk before Redis can name it."""
        if self.local:
            _write_file(self.folder / name, writer)
        else:
            with self.fs.open(f"{self.root}/{name}", "wb") as file:
                writer(file)

    def write_bytes(self, name: str, content: bytes) -> None:
        self.write(name, lambda file: file.write(content))

    def read(self, name: str) -> bytes:
        return bytes(self.fs.cat_file(f"{self.root}/{name}"))

    def exists(self, name: str) -> bool:
        try:
            return bool(self.fs.info(f"{self.root}/{name}"))
        except FileNotFoundError:
            return False

    def write_array(self, name: str, array: NDArray[Any]) -> None:
        self.write(name, lambda file: np.save(file, array, allow_pickle=False))

    def path(self, name: str) -> Path:
        """Of a cached copy, if the store is remote."""
        path = self.folder / name
        if not (self.local or path.exists()):
            with self.open(name) as source:
                _write_file(path, lambda file: shutil.copyfileobj(source, file))
        return path

    def map_array(self, name: str) -> NDArray[Any]:
        # Copy-on-write, because some scikit-learn routines refuse read-only buffers.
        return np.asarray(np.load(self.path(name), mmap_mode="c", allow_pickle=False))

    def names(self, folder: str) -> list[str]:
        """Of every blob under it."""
        found = self.fs.find(f"{self.root}/{folder}")
        return [path.removeprefix(f"{self.root}/") for path in found if "/.draft-" not in path]

    def open(self, name: str) -> IO[bytes]:
        file: IO[bytes] = self.fs.open(f"{self.root}/{name}")
        return file

    def remove(self, name: str) -> None:
        """A blob or a whole folder, if it exists."""
        with suppress(FileNotFoundError):
            self.fs.rm(f"{self.root}/{name}", recursive=True)
        shutil.rmtree(self.folder / name, ignore_errors=True)


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, NDArray[Any]]:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))


def _write_file(path: Path, writer: Writer) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            writer(file)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
