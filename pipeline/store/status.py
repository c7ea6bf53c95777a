"""A project's counters at one instant, and the background work that they call for."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.bags import graph_chunks
from pipeline.store.connection import Project
from pipeline.store.graphs import missing_chunks
from pipeline.store.models import Training

#: A step that has failed this many times running "keeps failing".
FAILURES = 3
#: Enough to occupy many machines, and few enough that other projects get a turn.
DUTIES_AT_ONCE = 32
HASHES = (
    *("state", "changed", "trained", "label_answers", "label_spent"),
    *("attempts", "errors", "graph", "purposes"),
)
KILLED = "its process was killed, perhaps for lack of memory"


class WorkerStatus(NamedTuple):
    name: str
    answers: int
    skips: int
    earned: int
    standing: str
    #: From the newest review, once any of their answers could be checked.
    sensitivity: float | None
    specificity: float | None
    checked: int
    #: With a task in hand, or waiting for one.
    seconds: float
    revoked: bool


@dataclass(frozen=True)
class Status:
    state: dict[str, str]
    changed: dict[str, str]
    trained: dict[str, str]
    label_answers: dict[str, str]
    label_spent: dict[str, str]
    attempts: dict[str, str]
    errors: dict[str, str]
    graph: dict[str, str]
    purposes: dict[str, str]
    queued: int
    leases: int
    set_aside: int
    imports: int
    workers: int
    present: int
    waiting: int
    open: int
    fresh_plan: int
    on_shift: int
    reports: int

    def count(self, field: str) -> int:
        return int(self.state.get(field, 0))

    @property
    def remaining(self) -> int:
        return self.count("budget") - self.count("spent") - self.count("reserved")

    def training(self, label: int) -> Training:
        return Training.parse(self.trained.get(str(label)))

    def stale_labels(self) -> list[int]:
        trained = ((int(n), int(at), self.training(int(n))) for n, at in self.changed.items())
        revision = self.state.get("collection")
        return [n for n, at, t in trained if at > t.position and not t.is_pinned(revision)]

    def plan_is_stale(self) -> bool:
        planned = self.count("plan_events"), self.count("plan_models")
        return "collection" in self.state and planned != (
            self.count("aggregated"),
            self.count("models"),
        )

    @property
    def running_low(self) -> bool:
        return self.queued * 2 < self.count("plan_depth") and not self.count("plan_exhausted")

    def due(self) -> list[str]:
        """The duties with work to do, by the names in `duties`."""
        training = self._training_due()
        # The default strategy's plans are dear, so one isn't made for each label that is trained.
        behind = self.count("aggregated") < self.count("events")
        can_wait = self.state["learner"] == "ensemble" and (training or behind) and self.fresh_plan
        wanted = {
            "import": self.imports > 0,
            "aggregate": behind,
            "plan": self.running_low or (self.plan_is_stale() and not (can_wait and self.queued)),
        }
        return [duty for duty, is_due in wanted.items() if is_due] + training

    def _training_due(self) -> list[str]:
        if self.state["learner"] != "graph":
            stalest = sorted(self.stale_labels(), key=lambda label: self.training(label).position)
            return [f"train:{label}" for label in stalest[:DUTIES_AT_ONCE]]
        chunks = graph_chunks(self.count("examples"))
        if missing := missing_chunks(self.graph, self.state.get("collection", ""), chunks):
            return [f"graph:{chunk}" for chunk in missing[:DUTIES_AT_ONCE]]
        return ["infer"] if self.stale_labels() else []

    @property
    def models_current(self) -> bool:
        behind = self.count("aggregated") < self.count("events")
        return not (behind or self.imports or self.stale_labels() or self.plan_is_stale())

    @property
    def finished(self) -> str | None:
        """Why the workers so far can give no more answers: "budget" or "complete"."""
        if self.count("spent") + self.count("price") > self.count("budget"):
            return "budget"
        no_shift = self.count("panel_only") and self.count("least_shift") > self.remaining
        if no_shift and not self.on_shift:
            return "budget"
        busy = self.queued or self.leases or self.waiting or self.imports
        planned = self.count("plan_events") == self.count("events")
        if busy or not (planned and self.count("plan_exhausted")):
            return None
        return "budget" if self.count("plan_priced_out") else "complete"

    def failures(self) -> dict[str, str]:
        """The cause for each learning duty that keeps failing. Imports report through their job."""
        return {
            duty: self.errors.get(duty, KILLED)
            for duty, attempts in self.attempts.items()
            if duty != "import" and int(attempts) >= FAILURES + (duty not in self.errors)
        }


def read(project: Project) -> Status:
    with project.redis.pipeline() as pipe:
        for name in HASHES:
            pipe.hgetall(project.key(name))
        pipe.llen(project.key("queue")).zcard(project.key("leases")).scard(project.key("aside"))
        pipe.llen(project.key("imports")).hlen(project.key("workers")).zcard(project.key("present"))
        pipe.scard(project.key("waiting")).zcard(project.key("open")).exists(project.key("fresh"))
        pipe.zcard(project.key("on_shift")).hlen(project.key("reports"))
        return Status(*pipe.execute())


def workers(project: Project) -> list[WorkerStatus]:
    """Those who answered most come first."""
    with project.redis.pipeline() as pipe:
        for name in ("workers", "earned", "skills"):
            pipe.hgetall(project.key(name))
        records, earned, skills = pipe.execute()

    def status(name: str) -> WorkerStatus:
        record, skill = json.loads(records[name]), json.loads(skills.get(name, "{}"))
        checked = skill.get("checked", 0)
        sensitivity, specificity = (
            skill[rate] if checked else None for rate in ("sensitivity", "specificity")
        )
        work = record["answers"], record["skips"], int(earned.get(name, 0))
        standing = record.get("standing", "active")
        rest = checked, record.get("busy", 0) / 1000, record.get("revoked", False)
        return WorkerStatus(name, *work, standing, sensitivity, specificity, *rest)

    found = map(status, records)
    return sorted(found, key=lambda worker: (-worker.answers, worker.name))
