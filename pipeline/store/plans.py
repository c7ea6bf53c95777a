"""The question queue, and what the planner expects of each label."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import to_json

from pipeline.bags import ALL, Question
from pipeline.store import keys
from pipeline.store.connection import Project
from pipeline.store.snapshots import Snapshot


class Entry(NamedTuple):
    question: Question
    #: The answers that it should have in all. So planning a repeat twice buys it once.
    wanted: int = 1
    #: The models' log odds, which the review of workers takes as a prior.
    hint: float = 0.0
    audit: bool = False


@dataclass(frozen=True)
class Plan:
    entries: Sequence[Entry]
    #: How many were wanted. Fewer means that there are no more for now.
    depth: int
    #: Whether an (example, label) pair may have only one question out at a time.
    serial: bool
    #: Pairs to record as presumed negative.
    presumed: Sequence[tuple[int, int]] = ()
    #: There are questions left, but the budget covers none of them.
    priced_out: bool = False
    #: For each label, under the default strategy: the advice on stopping, and the audit's figures.
    outlook: Sequence[dict[str, Any]] = ()
    #: A new point for the curve of estimated quality against spend.
    progress: dict[str, Any] | None = None


def publish(snapshot: Snapshot, plan: Plan) -> bool:
    def stored(entry: Entry) -> tuple[str, str]:
        name = keys.question_name(entry.question, entry.audit)
        fields = {
            "name": name,
            "wanted": entry.wanted,
            "hint": round(entry.hint, 3),
            **snapshot.collection.terms(entry.question, snapshot.spec.tariff).stored(),
        }
        return name, to_json(fields).decode()

    since = (snapshot.plans, snapshot.recent, snapshot.position, snapshot.published)
    encoded = {
        "entries": [stored(entry) for entry in plan.entries],
        "presumed": [keys.question_name(Question(i, ALL, c)) for i, c in plan.presumed],
        "outlook": json.dumps(plan.outlook),
        "progress": plan.progress and json.dumps(plan.progress),
    }
    return bool(snapshot.project.run("publish_plan", *since, to_json(vars(plan) | encoded)))


def outlook(project: Project) -> list[dict[str, Any]]:
    """The newest plan's. It is empty before the first, and under the papers' strategies."""
    return list(json.loads(project.redis.get(project.key("outlook")) or "[]"))


def progress(project: Project, start: int = 0) -> list[dict[str, Any]]:
    """The curve's points, oldest first. A negative `start` counts from the end."""
    return list(map(json.loads, project.redis.lrange(project.key("progress"), start, -1)))
