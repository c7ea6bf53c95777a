"""Counts of what each address has done in this minute."""

import time

from pipeline.store import keys
from pipeline.store.connection import Store


def count(store: Store, what: str, address: str) -> int:
    return int(store.redis.get(_key(what, address)) or 0)


def add(store: Store, what: str, address: str) -> int:
    with store.redis.pipeline() as pipe:
        key = _key(what, address)
        return int(pipe.incr(key).expire(key, 120).execute()[0])


def _key(what: str, address: str) -> str:
    return f"{keys.RATE}{what}:{address}:{int(time.time() // 60)}"
