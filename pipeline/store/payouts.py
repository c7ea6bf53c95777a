"""Shifts, and payout batches. A batch is a range of the ledger, so no entry can be in two."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pipeline.errors import NotFoundError
from pipeline.store import record
from pipeline.store.connection import Project

CENT = 10_000


class Batch(NamedTuple):
    number: int
    after: int
    through: int
    time: int
    amount: int


class Line(NamedTuple):
    """One worker's share of a batch, in millionths."""

    worker: str
    answers: int
    for_answers: int
    for_shifts: int
    fees: int
    #: The sum of those three.
    amount: int
    #: The rewards that the platform pays for completion codes.
    paid_by_platform: int
    #: The rest of what the worker earned, in whole cents.
    to_pay: int
    #: Less than a cent, which goes to their next batch.
    carried: int


def close(project: Project, idempotency_key: str) -> Batch:
    return find(project, project.run("payout", idempotency_key))


def batches(project: Project) -> list[Batch]:
    stored = map(json.loads, project.redis.lrange(project.key("payouts"), 0, -1))
    return [Batch(n, **{k: int(v) for k, v in each.items()}) for n, each in enumerate(stored, 1)]


def find(project: Project, number: int) -> Batch:
    if not 1 <= number <= len(found := batches(project)):
        raise NotFoundError(f"The project has no batch {number}.")
    return found[number - 1]


def lines(project: Project, batch: Batch) -> list[Line]:
    carried: Counter[str] = Counter()
    for each in batches(project)[: batch.number]:
        found = []
        for worker, sums in sorted(_sums(project, each).items()):
            earned = sums["answer"] + sums["shift"]
            cents, carried[worker] = divmod(carried[worker] + earned - sums["platform"], CENT)
            parts = sums["answers"], sums["answer"], sums["shift"], sums["fee"]
            due = sums["platform"], cents * CENT, carried[worker]
            found.append(Line(worker, *parts, earned + sums["fee"], *due))
    return found


@lru_cache(maxsize=256)
def _sums(project: Project, batch: Batch) -> Mapping[str, Counter[str]]:
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in record.ledger(project, batch.after, batch.through):
        own, amount = sums[entry["worker"]], int(entry["amount"])
        own[entry["type"]] += amount
        own["platform"] += amount * (entry.get("through") == "platform")
        own["answers"] += int(entry.get("votes", 0))
    return sums


def shifts(project: Project) -> list[dict[str, Any]]:
    """As enter.lua makes them, newest first."""
    found = map(json.loads, project.redis.hvals(project.key("shifts")))
    return sorted(found, key=lambda shift: -shift["number"])


def open_shifts(project: Project) -> list[dict[str, Any]]:
    numbers = project.redis.zrange(project.key("on_shift"), 0, -1)
    return list(map(json.loads, numbers and project.redis.hmget(project.key("shifts"), numbers)))
