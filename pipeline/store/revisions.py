"""A project's collection in blob storage: one immutable folder for each revision."""

import json
import secrets
from functools import lru_cache

from pipeline.data.collection import Arrays, Collection
from pipeline.fitted import PREFIX, Fitted
from pipeline.project import Label, Splitter
from pipeline.store.blobs import pack, unpack
from pipeline.store.connection import FORMAT_VERSION, Project


def current(project: Project) -> str | None:
    revision: str | None = project.redis.hget(project.key("state"), "collection")
    return revision


def previous(project: Project) -> str | None:
    """Kept for readers that began before the last import."""
    return project.redis.hget(project.key("state"), "previous_collection") or None


def save(project: Project, collection: Collection) -> str:
    """Write a new revision. Nothing uses it until an import job is finished with it."""
    revision, blobs = secrets.token_hex(8), project.store.blobs
    mapped = [name for name in collection.arrays if not name.startswith(PREFIX)]
    for name in mapped:
        blobs.write_array(f"{folder(project, revision)}/{name}.npy", collection.arrays[name])
    content = pack(Fitted(collection.arrays).to_arrays())
    blobs.write_bytes(f"{folder(project, revision)}/fitted.npz", content)
    index = {
        "format": FORMAT_VERSION,
        "kind": collection.kind,
        "model": collection.model,
        "splitter": collection.splitter.model_dump(),
        "labels": [label.model_dump() for label in collection.labels],
        "arrays": mapped,
    }
    content = json.dumps(index).encode()
    blobs.write_bytes(f"{folder(project, revision)}/index.json", content)
    return revision


def fitted(project: Project, revision: str) -> Arrays:
    """What its features learnt from the collection. Only an exported model needs it."""
    return unpack(project.store.blobs.read(f"{folder(project, revision)}/fitted.npz"))


@lru_cache(maxsize=32)
def load(project: Project, revision: str) -> Collection:
    blobs, place = project.store.blobs, folder(project, revision)
    index = json.loads(blobs.read(f"{place}/index.json"))
    arrays = {name: blobs.map_array(f"{place}/{name}.npy") for name in index["arrays"]}
    splitter, labels = Splitter(**index["splitter"]), [Label(**each) for each in index["labels"]]
    return Collection(index["kind"], index["model"], arrays, splitter, labels)


def latest(project: Project) -> Collection | None:
    revision = current(project)
    return load(project, revision) if revision else None


def remove(project: Project, revision: str) -> None:
    project.store.blobs.remove(folder(project, revision))


def folder(project: Project, revision: str) -> str:
    return project.blob(f"collections/{revision}")
