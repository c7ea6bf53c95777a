"""Model versions: each label's arrays in Redis, and its scores over the collection in a blob."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from pipeline.errors import ConflictError, NotFoundError
from pipeline.models.scores import Scores
from pipeline.store import revisions
from pipeline.store.blobs import pack, unpack
from pipeline.store.connection import Project

#: Of each label: the newest versions, and older ones between which the record grew by so much.
VERSIONS_KEPT, MILESTONES, MILESTONE_GROWTH = 5, 8, 1.3
#: Larger models go to a blob, because a big write to Redis would stall answers.
MAX_INLINE_BYTES = 128 * 1024


@dataclass(frozen=True)
class Training:
    """The outcome of training one label."""

    #: The last event that it reflects.
    position: int = 0
    collection: str = ""
    #: Examples known to have the label, and known not to.
    positives: int = 0
    negatives: int = 0
    #: Its semantic gap, under the strategies that measure one.
    gap: float | None = None
    #: Rises from 1. It stays 0 until there is enough to train on.
    version: int = 0
    #: The folder of its scores; empty when there is no model.
    blob: str = ""
    time: int = 0
    #: How many of all the project's answers it reflects.
    answers: int = 0
    #: The version that a rollback copied. It stays until it is unpinned, or the features change.
    copy_of: int = 0

    def is_pinned(self, revision: str | None) -> bool:
        return self.copy_of > 0 and self.collection == revision

    @classmethod
    def parse(cls, stored: str | None) -> "Training":
        return cls(**json.loads(stored or "{}"))


def publish(
    project: Project,
    label: int,
    training: Training,
    arrays: Mapping[str, NDArray[Any]],
    scores: Scores,
) -> bool:
    """Compare-and-set: False if a training from the same or a later position is there."""
    blobs, inline = project.store.blobs, b""
    if arrays:
        training = replace(training, blob=project.blob(f"models/{label}/{secrets.token_hex(8)}"))
        scored = pack(scores.to_arrays())
        blobs.write_bytes(f"{training.blob}/scores.npz", scored)
        if len(model := pack(arrays)) > MAX_INLINE_BYTES:
            blobs.write_bytes(f"{training.blob}/model.npz", model)
        else:
            inline = model
    kept = VERSIONS_KEPT, MILESTONES, MILESTONE_GROWTH
    reply = project.run("publish_model", label, json.dumps(asdict(training)), inline, *kept)
    for unused in filter(None, [training.blob] if reply is False else reply.get("pruned", ())):
        blobs.remove(unused)
    return reply is not False


def roll_back(project: Project, label: int, version: int) -> None:
    """Publish a copy of an old version as the newest, and pin it."""
    old = Training.parse(project.redis.hget(project.key("models", label), str(version)))
    if not old.blob:
        raise NotFoundError(f"The label has no version {version} that is still kept.")
    if old.collection != revisions.current(project):
        raise ConflictError("That version was trained before the examples or labels last changed.")
    arrays, scores = load_arrays(project, label, old), load_scores(project, label, old)
    publish(project, label, replace(old, copy_of=version), arrays, scores)


def unpin(project: Project, label: int) -> None:
    project.run("unpin", label)


def forget_missing(project: Project, label: int) -> None:
    """Drop the versions whose blobs are gone. If the newest is one, the label trains again."""
    key, blobs = project.key("models", label), project.store.blobs
    for each in versions(project, label):
        inline = project.redis.hstrlen(key, f"{each.version}.npz")
        files = ["scores.npz"] if inline else ["scores.npz", "model.npz"]
        if each.blob and not all(blobs.exists(f"{each.blob}/{name}") for name in files):
            project.redis.hdel(key, each.version, f"{each.version}.npz")
            if Training.parse(project.redis.hget(project.key("trained"), label)).blob == each.blob:
                project.redis.hset(
                    project.key("trained"),
                    label,
                    json.dumps({"version": each.version, "position": 0, "copy_of": 0}),
                )


def versions(project: Project, label: int) -> list[Training]:
    """Those still kept, oldest first."""
    key = project.key("models", label)
    numbers = sorted(int(field) for field in project.redis.hkeys(key) if field.isdigit())
    stored = project.redis.hmget(key, numbers) if numbers else []
    return [Training.parse(text) for text in stored if text]


def load_arrays(project: Project, label: int, training: Training) -> dict[str, NDArray[Any]]:
    if not training.blob:
        return {}
    inline = project.store.binary.hget(project.key("models", label), f"{training.version}.npz")
    return unpack(inline or project.store.blobs.read(f"{training.blob}/model.npz"))


def load_scores(project: Project, label: int, training: Training) -> Scores:
    newest = _newest_scores(project)
    if (cached := newest.get(label)) is None or cached[0] != training.blob:
        blobs = project.store.blobs
        arrays = unpack(blobs.read(f"{training.blob}/scores.npz")) if training.blob else {}
        cached = newest[label] = training.blob, Scores.from_arrays(arrays, training.gap)
    return cached[1]


@lru_cache(maxsize=8)
def _newest_scores(project: Project) -> dict[int, tuple[str, Scores]]:
    """One entry a label, so that a plan reads only the labels that were retrained."""
    return {}
