"""Coalescing and locks for background work.

A duty is one step of one project: "import", "aggregate", "plan", "train:<label>",
"graph:<chunk>" or "infer". These marks only save work. Each step commits by compare-and-set, so
running it twice is harmless, and every mark expires, so a crash can't leave a duty stuck.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from redis.exceptions import LockError

from pipeline.store import keys
from pipeline.store.connection import Project, Store, StoreError

#: A lost message is sent again after this long.
QUEUED_SECONDS = 10
#: A killed process's duty is free again after this long.
LOCK_SECONDS = 10
MAX_BACKOFF_SECONDS = 30
#: Without a sweep for this long, background work counts as down.
SWEPT_SECONDS = 15


def announce(project: Project, duty: str) -> bool:
    """True if the caller should send a message: none is on its way, and the duty isn't running."""
    if project.redis.exists(project.key("queued", duty), project.key("running", duty)):
        return False
    return bool(project.redis.set(project.key("queued", duty), 1, nx=True, ex=QUEUED_SECONDS))


@contextmanager
def claim(project: Project, duty: str) -> Iterator[int]:
    """Yields which attempt this is since the last success, or 0 if the duty is running elsewhere.

    Attempts are counted as they start, so that those whose process was killed count too.
    """
    lock = project.redis.lock(project.key("running", duty), LOCK_SECONDS, thread_local=False)
    acquired = lock.acquire(blocking=False)
    project.redis.delete(project.key("queued", duty))
    if not acquired:
        yield 0
        return
    done = threading.Event()
    threading.Thread(target=_renew, args=(lock, done), daemon=True).start()
    try:
        yield project.redis.hincrby(project.key("attempts"), duty)
    finally:
        done.set()
        with suppress(LockError):
            lock.release()


def _renew(lock: Any, done: threading.Event) -> None:
    while not done.wait(LOCK_SECONDS / 4):
        with suppress(StoreError, LockError):
            lock.reacquire()


def succeeded(project: Project, duty: str) -> None:
    with project.redis.pipeline() as pipe:
        pipe.hdel(project.key("attempts"), duty).hdel(project.key("errors"), duty).execute()


def failed(project: Project, duty: str, attempt: int, error: str) -> None:
    """Keep the cause, and hold off the next attempt for longer each time."""
    wait = min(2 ** min(attempt - 1, 10), MAX_BACKOFF_SECONDS)
    with project.redis.pipeline() as pipe:
        pipe.hset(project.key("errors"), duty, error)
        pipe.set(project.key("queued", duty), 1, ex=wait).execute()


def last_error(project: Project, duty: str) -> str | None:
    error: str | None = project.redis.hget(project.key("errors"), duty)
    return error


def mark_swept(store: Store) -> None:
    store.redis.set(keys.SWEPT, 1, ex=SWEPT_SECONDS)


def sweeps_run(store: Store) -> bool:
    return bool(store.redis.exists(keys.SWEPT))


def mark_served(store: Store, queues: Sequence[str]) -> None:
    with store.redis.pipeline() as pipe:
        for queue in queues:
            pipe.set(keys.SERVED + queue, 1, ex=SWEPT_SECONDS)
        pipe.execute()


def unserved(store: Store, queues: Sequence[str]) -> list[str]:
    """Those that no Celery worker has marked lately."""
    marks = store.redis.mget([keys.SERVED + queue for queue in queues])
    return [queue for queue, mark in zip(queues, marks, strict=True) if not mark]
