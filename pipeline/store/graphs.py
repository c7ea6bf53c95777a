"""The sparse graph's chunks, kept in the folder of the revision that they were built from."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pipeline.store import revisions
from pipeline.store.blobs import pack, unpack
from pipeline.store.connection import Project


def save_chunk(project: Project, revision: str, chunk: int, arrays: Mapping[str, Any]) -> None:
    content = pack(arrays)
    project.store.blobs.write_bytes(_name(project, revision, chunk), content)
    project.redis.hset(project.key("graph"), chunk, revision)


def missing_chunks(built: Mapping[str, str], revision: str, chunks: int) -> list[int]:
    """`built` is the `graph` hash."""
    return [chunk for chunk in range(chunks) if built.get(str(chunk)) != revision]


def load_chunks(project: Project, revision: str, chunks: int) -> list[dict[str, Any]] | None:
    """None until all are built."""
    if missing_chunks(project.redis.hgetall(project.key("graph")), revision, chunks):
        return None
    return _read(project, revision, chunks)


@lru_cache(maxsize=4)
def _read(project: Project, revision: str, chunks: int) -> list[dict[str, Any]]:
    return [unpack(project.store.blobs.read(_name(project, revision, n))) for n in range(chunks)]


def _name(project: Project, revision: str, chunk: int) -> str:
    return f"{revisions.folder(project, revision)}/graph-{chunk}.npz"
