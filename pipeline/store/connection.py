"""The connection to Redis and the blobs, and a handle on one project's keys."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import redis
from pydantic_core import from_json
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from pipeline.errors import (
    AccessError,
    ConflictError,
    InputError,
    NotFoundError,
    PartwiseError,
)
from pipeline.settings import Settings
from pipeline.store import keys
from pipeline.store.blobs import Blobs

FORMAT_VERSION = 1
MIN_REDIS = 7
PROJECT_ID = re.compile(r"p[0-9a-f]{12}")
#: Redis can't be reached, or refuses the command (full, read-only, a failed disk).
StoreError = redis.RedisError

REFUSALS: dict[str, type[PartwiseError]] = {
    "access": AccessError,
    "conflict": ConflictError,
    "input": InputError,
    "missing": NotFoundError,
}


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # Typed as Any: redis-py declares each reply as a union of bytes, text and awaitables.
        self.redis: Any = _client(settings.require("redis_url"), text=True)
        self.binary: Any = _client(settings.require("redis_url"), text=False)
        self.blobs = Blobs(settings.require("blob_url"), settings.cache_dir)
        self._scripts: dict[str, Any] = {}

    def project(self, project_id: str) -> "Project":
        """A handle, without checking that the project exists."""
        if not PROJECT_ID.fullmatch(project_id):
            raise NotFoundError(f"There is no project {project_id[:40]!r}.")
        return Project(self, project_id)

    def script(self, name: str) -> Any:
        if name not in self._scripts:
            self._scripts[name] = self.redis.register_script(_source(name))
        return self._scripts[name]

    def probe(self) -> None:
        """Raises unless Redis takes writes and the blob store answers."""
        self.redis.eval("#!lua\nreturn 1", 0)
        self.blobs.exists("projects")

    def check(self) -> list[str]:
        """Refuse a server or data that can't be used; return warnings about the rest."""
        version = str(self.redis.info("server")["redis_version"])
        if int(version.split(".")[0]) < MIN_REDIS:
            raise InputError(f"Redis {version} is too old: Partwise needs {MIN_REDIS}.0 or later.")
        self.redis.set(keys.FORMAT, FORMAT_VERSION, nx=True)
        if (found := int(self.redis.get(keys.FORMAT))) > FORMAT_VERSION:
            raise InputError(
                f"This data has format {found}, and this Partwise reads up to {FORMAT_VERSION}. "
                "Upgrade Partwise."
            )
        wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        try:
            config = self.redis.config_get(*wanted)
        except redis.ResponseError:
            config = {}  # Hosted servers often forbid CONFIG.
        return [
            f"Redis has `{name} {config.get(name, '(hidden)')}`: "
            f"without `{name} {value}`, paid answers can be lost."
            for name, value in wanted.items()
            if config.get(name) != value
        ]


@dataclass(frozen=True)
class Project:
    store: Store
    id: str

    @property
    def redis(self) -> Any:
        return self.store.redis

    def key(self, name: str, suffix: object = None) -> str:
        assert name in keys.PROJECT_KEYS, name
        return keys.prefix(self.id) + (name if suffix is None else f"{name}:{suffix}")

    def blob(self, name: str) -> str:
        return f"projects/{self.id}/{name}"

    def run(self, script: str, *args: object, more_keys: tuple[str, ...] = ()) -> Any:
        """Run `lua/<script>.lua`. Each replies in JSON; a refusal is raised."""
        raw = self.store.script(script)(keys=[keys.prefix(self.id), *more_keys], args=args)
        reply = from_json(raw)
        if isinstance(reply, dict) and "refused" in reply:
            raise REFUSALS[reply["refused"]](reply["message"])
        return reply


def _client(url: str, text: bool) -> redis.Redis:
    # One quick retry replaces a stale connection. Past that, callers should hear at once.
    retry = Retry(ConstantBackoff(0.05), 1)
    try:
        return redis.Redis.from_url(
            url, decode_responses=text, retry=retry, socket_connect_timeout=3, socket_timeout=20
        )
    except ValueError as error:
        raise InputError(f"PARTWISE_REDIS_URL: {error}") from None


@cache
def _source(name: str) -> str:
    """A script, after the table of keys and the libraries that its `-- uses:` line names."""
    folder = files("pipeline.store") / "lua"
    body = (folder / f"{name}.lua").read_text(encoding="utf-8")
    uses = re.search(r"^-- uses: (.+)$", body, re.MULTILINE)
    names = ["common", *(uses[1].split() if uses else ())]
    common, *libraries = ((folder / f"lib/{n}.lua").read_text(encoding="utf-8") for n in names)
    used = sorted(
        set(re.findall(r"\bK\.(\w+)", "".join([common, *libraries, body]))) & set(keys.PROJECT_KEYS)
    )
    table = ", ".join(f"{key} = KEYS[1] .. '{key}'" for key in used)
    # The shebang makes a full or read-only server refuse the script before its first write.
    # It flushes after an error too, so that a stream's counter never falls behind the stream.
    run = f"local ok, reply = pcall(function()\n{''.join(libraries)}{body}\nend)\nflush()"
    return f"#!lua\nlocal K = {{{table}}}\n{common}{run}\nreturn ok and reply or error(reply)"
