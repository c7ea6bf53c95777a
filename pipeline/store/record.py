"""Reading the two append-only streams: the events and the ledger."""

import json
from collections.abc import Iterator

import numpy as np

from pipeline.store.connection import Project

Entry = dict[str, str]
PAGE = 1000


def events(project: Project, after: int, through: int) -> list[Entry]:
    """Events are numbered from 1 without gaps."""
    return _range(project, "events", after, through)


def standing_answers(project: Project) -> Iterator[Entry]:
    """Each task's latest yes or no. Skips, and answers replaced after an undo, are left out."""

    def standing(start: int, page: list[Entry]) -> Iterator[Entry]:
        votes = {n: e for n, e in enumerate(page, start + 1) if e["type"] == "answer"}
        numbers = [event["task"] for event in votes.values()]
        tasks = project.redis.hmget(project.key("tasks"), numbers) if numbers else []
        for (position, event), task in zip(votes.items(), tasks, strict=True):
            if json.loads(task)["event"] == position and event["answer"] != "skip":
                yield event

    return (event for page in pages(project, "events", "events") for event in standing(*page))


def ledger(project: Project, after: int = 0, through: int | None = None) -> Iterator[Entry]:
    """Entries are numbered from 1 without gaps."""
    return (
        entry for _, page in pages(project, "ledger", "entries", after, through) for entry in page
    )


def spending(project: Project, points: int = 120) -> list[Entry]:
    """Evenly spaced ledger entries, the last included. Each has the totals so far."""
    count = int(project.redis.hget(project.key("state"), "entries") or 0)
    with project.redis.pipeline(transaction=False) as pipe:
        for number in np.linspace(1, count, min(points, count)).round().astype(int).tolist():
            pipe.xrange(project.key("ledger"), f"{number}-0", f"{number}-0")
        return [entry for ((_, entry),) in pipe.execute()]


def newest_entries(project: Project, count: int) -> list[Entry]:
    return [entry for _, entry in project.redis.xrevrange(project.key("ledger"), count=count)]


def _range(project: Project, stream: str, after: int, through: int) -> list[Entry]:
    found = project.redis.xrange(project.key(stream), f"{after + 1}-0", f"{through}-0")
    return [entry for _, entry in found]


def pages(
    project: Project, stream: str, counter: str, after: int = 0, through: int | None = None
) -> Iterator[tuple[int, list[Entry]]]:
    """Each page with the position before it. Without `through`, as far as it goes at this call."""
    end = (
        int(project.redis.hget(project.key("state"), counter) or 0) if through is None else through
    )
    return ((n, _range(project, stream, n, min(n + PAGE, end))) for n in range(after, end, PAGE))
