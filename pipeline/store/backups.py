"""A whole project as one zip: `backup.json`, its Redis keys as JSON Lines, and its blobs.

Keys are written out as plain values, because Redis's own dumps can't go to an older server.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from functools import partial
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import BaseModel

from pipeline.data.formats.archives import BROKEN
from pipeline.errors import ConflictError, InputError
from pipeline.store import duties, keys, models, projects, record
from pipeline.store.connection import FORMAT_VERSION, Project, Store

ABOUT, KEYS, BLOBS = "backup.json", "keys.jsonl", "blobs/"
#: A stream is append-only, so it is read a page at a time, as far as its counter in the state.
STREAMS = {"events": "events", "ledger": "entries"}
#: They only pace background work.
PASSING = ("fresh", "queued", "running", "attempts", "errors")
READERS = {
    "hash": ("HGETALL",),
    "list": ("LRANGE", 0, -1),
    "set": ("SMEMBERS",),
    "sorted set": ("ZRANGE", 0, -1, "WITHSCORES"),
    "string": ("GET",),
}
WRITERS = {
    "hash": "HSET",
    "list": "RPUSH",
    "set": "SADD",
    "sorted set": "ZADD",
    "string": "SET",
    "stream": "XADD",
}
#: Any byte is a character in it, and models' arrays are bytes.
BYTES = "latin-1"


class About(BaseModel):
    format: int
    project: str


class Line(BaseModel):
    """What to add to one key, as the arguments of the command that writes its type."""

    key: str
    values: list[str]


def write(project: Project, file: IO[bytes]) -> None:
    """The project as it was at one instant. It may go on running."""
    held = _read_keys(project)
    state = {name.decode(): value.decode() for name, value in held["state"].items()}
    if held["imports"]:
        raise ConflictError("An import is under way. Back the project up once it has ended.")
    blobs, folder = project.store.blobs, project.blob("")
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(ABOUT, About(format=FORMAT_VERSION, project=project.id).model_dump_json())
        wanted = ["models", "media", f"collections/{state.get('collection')}"]
        for name in (name for each in wanted for name in blobs.names(folder + each)):
            try:
                with (
                    blobs.open(name) as blob,
                    archive.open(BLOBS + name.removeprefix(folder), "w", force_zip64=True) as copy,
                ):
                    shutil.copyfileobj(blob, copy)
            except FileNotFoundError:
                continue  # A model version that has been pruned since. A restore forgets it.
        if project.redis.hget(project.key("state"), "collection") != state.get("collection"):
            raise ConflictError("An import ended during the backup. Back the project up again.")
        with archive.open(KEYS, "w", force_zip64=True) as lines:
            for key, values in _lines(project, held, state):
                text = [
                    (v if isinstance(v, bytes) else str(v).encode()).decode(BYTES) for v in values
                ]
                lines.write(json.dumps({"key": key, "values": text}).encode() + b"\n")


def _read_keys(project: Project) -> dict[str, Any]:
    labels = range(len(projects.spec_of(project).labels))
    families = {
        "gold": [f"{who}:{answer}" for who in ("operator", "promoted") for answer in ("yes", "no")],
        "verdicts": [*labels, "all", "audit"],
        "models": labels,
    }
    names = [
        name if suffix is None else f"{name}:{suffix}"
        for name in keys.PROJECT_KEYS
        if name not in (*STREAMS, *PASSING)
        for suffix in families.get(name, [None])
    ]
    with project.store.binary.pipeline() as pipe:
        for name in names:
            command, *arguments = READERS[keys.type_of(name)]
            options = {"withscores": True} if command == "ZRANGE" else {}
            pipe.execute_command(command, keys.prefix(project.id) + name, *arguments, **options)
        held = dict(zip(names, pipe.execute(), strict=True))
    return held if len(json.loads(held["spec"])["labels"]) == len(labels) else _read_keys(project)


def _lines(
    project: Project, held: dict[str, Any], state: dict[str, str]
) -> Iterator[tuple[str, list[Any]]]:
    for name, value in held.items():
        match keys.type_of(name):
            case "hash":
                items = list(value.items())
            case "sorted set":
                items = [(score, member) for member, score in value]
            case kind:
                items = [
                    (each,) for each in ([value] if kind == "string" else value) if each is not None
                ]
        for start in range(0, len(items), record.PAGE):
            yield name, [each for item in items[start : start + record.PAGE] for each in item]
    for name, counter in STREAMS.items():
        for start, page in record.pages(project, name, counter, 0, int(state.get(counter, 0))):
            for number, entry in enumerate(page, start + 1):
                yield name, [f"{number}-0", *(each for item in entry.items() for each in item)]


def restore(store: Store, file: IO[bytes]) -> Project:
    """Under its own id, with its links and tokens. It can't be seen until it is whole."""
    try:
        archive = ZipFile(file)
        about = _checked(archive, store.settings.max_unpacked_mb << 20)
    except (*BROKEN, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"This is not a whole Partwise backup ({cause}).") from None
    sums = [(each.filename, each.CRC) for each in archive.infolist()]
    project, digest = store.project(about.project), hashlib.sha256(repr(sums).encode()).hexdigest()
    with duties.claim(project, "restore") as attempt:
        exists = store.redis.exists(project.key("spec"))
        duties.succeeded(project, "restore")  # Nothing tries it again, so attempts don't count.
        if exists and store.redis.hget(project.key("state"), "restored") == digest:
            return project
        if exists or not attempt:
            raise ConflictError(f"This server already has the project {project.id}.")
        _put(project, archive, digest)
    return project


def _checked(archive: ZipFile, max_unpacked: int) -> About:
    if sum(each.file_size for each in archive.infolist()) > max_unpacked:
        raise InputError("The backup unpacks to more than PARTWISE_MAX_UNPACKED_MB. Raise that.")
    about = About.model_validate_json(archive.read(ABOUT))
    if about.format > FORMAT_VERSION:
        raise InputError(
            f"This backup has format {about.format}, and this Partwise reads up to "
            f"{FORMAT_VERSION}. Upgrade Partwise."
        )
    if foreign := [name for name in archive.namelist() if not keys.is_blob_name(name)]:
        raise InputError(f"The backup has {foreign[0][:200]!r}, which Partwise didn't write.")
    with archive.open(KEYS) as lines:
        found = {Line.model_validate_json(line).key.partition(":")[0] for line in lines}
    if archive.testzip() or not {"state", "spec"} <= found <= set(keys.PROJECT_KEYS):
        raise ValueError("a file in it is damaged")
    return about


def _put(project: Project, archive: ZipFile, digest: str) -> None:
    store, prefix, spec = project.store, keys.prefix(project.id), ""
    for name in archive.namelist():
        if name.startswith(BLOBS):
            with archive.open(name) as blob:
                store.blobs.write(
                    project.blob(name.removeprefix(BLOBS)), partial(shutil.copyfileobj, blob)
                )
    # A restore that broke off may have left some.
    for key in store.redis.scan_iter(f"{prefix}*", 1000):
        if not key.startswith(project.key("running")):
            store.redis.delete(key)
    with archive.open(KEYS) as lines, store.binary.pipeline(transaction=False) as pipe:
        for line in map(Line.model_validate_json, lines):
            values = [each.encode(BYTES) for each in line.values]
            if line.key == "spec":
                spec = values[0].decode()
            else:
                pipe.execute_command(WRITERS[keys.type_of(line.key)], prefix + line.key, *values)
            if len(pipe) >= 100:
                pipe.execute()
        pipe.execute()
    for label in range(len(json.loads(spec)["labels"])):
        models.forget_missing(project, label)
    created, invite = store.redis.hmget(project.key("state"), "created", "invite")
    with store.redis.pipeline() as pipe:
        pipe.hset(project.key("state"), "restored", digest).set(project.key("spec"), spec)
        pipe.zadd(keys.PROJECTS, {project.id: created}).hset(keys.INVITES, invite, project.id)
        pipe.execute()
