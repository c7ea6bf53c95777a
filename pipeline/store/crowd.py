"""The crowd as the events show it: every ballot, each worker's skill and standing, and gold."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from typing import Any, Literal, cast

import numpy as np

from pipeline.arrays import NO, UNKNOWN, YES
from pipeline.crowd.answers import votes
from pipeline.crowd.ballots import BallotBox, Ballots, Purpose
from pipeline.crowd.screening import Review
from pipeline.crowd.skills import Skills
from pipeline.store import keys, projects, record
from pipeline.store.connection import Project

#: A worker with none of these is active. `failed` is set by the qualification round.
Standing = Literal["careless", "failed", "banned", "reinstated"]
VOTES = {"yes": YES, "no": NO, "skip": UNKNOWN}


@dataclass
class Replay:
    """One process's ballots. It reads each event once."""

    project: Project
    box: BallotBox = field(default_factory=BallotBox)
    position: int = 0
    #: Events that the process has in hand, after this position.
    read: tuple[int, Sequence[record.Entry]] = (0, ())
    lock: threading.Lock = field(default_factory=threading.Lock)

    def through(self, position: int) -> Ballots:
        self.advance(position)
        return self.box.ballots()

    def advance(self, position: int) -> None:
        if position < self.position:  # After a batch of aggregation that wasn't committed.
            self.box, self.position = BallotBox(), 0
        labels = len(projects.spec_of(self.project).labels)
        while self.position < position:
            end, (start, read) = min(self.position + record.PAGE, position), self.read
            in_hand = start <= self.position and end <= start + len(read)
            page = (
                read[self.position - start : end - start]
                if in_hand
                else record.events(self.project, self.position, end)
            )
            for event in page:
                self._apply(event, labels)
            self.position = end

    def _apply(self, event: record.Entry, labels: int) -> None:
        if event["type"] == "standing":
            self.box.discount(event["worker"], event["value"] != "reinstated")
        if (name := event.get("question")) is None:
            return
        for vote in votes(event.get("answer", "skip"), keys.parse_question(name), labels):
            match event["type"]:
                case "answer":
                    why = float(event["hint"]), cast(Purpose, event["purpose"])
                    self.box.vote(vote.question, event["worker"], VOTES[vote.word], *why)
                case "settle":
                    self.box.stall(vote.question, keys.is_audit(name))
                case "ruling":
                    self.box.rule(vote.question, VOTES[vote.word])


_replay = lru_cache(maxsize=16)(Replay)


@contextmanager
def replay(project: Project) -> Iterator[Replay]:
    """While it is held, no other thread moves it on."""
    with (found := _replay(project)).lock:
        yield found


def ballots(project: Project) -> Ballots:
    """Of the events that have been aggregated."""
    with replay(project) as found:
        return found.through(int(project.redis.hget(project.key("state"), "aggregated") or 0))


def encode(review: Review, ballots: Ballots, promote: bool) -> dict[str, Any]:
    """For commit_verdicts.lua."""
    skills = review.skills
    columns = {
        "says_yes": skills.says_yes,
        "sensitivity": skills.sensitivity.round(3),
        "specificity": skills.specificity.round(3),
        "checked": review.checked,
        "gold_rate": review.gold_rates,
    }
    rows = zip(ballots.workers, *(column.tolist() for column in columns.values()), strict=True)
    # A stopped worker's last review stays, since it is the reason.
    active = compress(rows, ~ballots.stopped)
    no, yes = ([keys.question_name(ballots.question(n)) for n in each] for each in review.gold)
    return {
        "skills": {name: json.dumps(dict(zip(columns, row, strict=True))) for name, *row in active},
        "crowd": json.dumps([skills.typical.tolist(), skills.hard]),
        "gold": {"no": no, "yes": yes} if promote else {},
    }


def decode(crowd: str | None, stored: Mapping[str, str], workers: Sequence[str]) -> Skills:
    """Those who have joined since the last review count as typical."""
    if crowd is None:
        return Skills.unchecked()
    typical, hard = json.loads(crowd)
    rates = [
        json.loads(stored[name])["says_yes"] if name in stored else typical for name in workers
    ]
    return Skills(np.reshape(rates, (-1, 3)), np.array(typical), hard)


def set_standing(project: Project, worker: str, standing: Standing) -> None:
    project.run("standing", worker, standing)


def revoke(project: Project, worker: str) -> None:
    """Their tokens stop working, and their name can't join again. Their answers still count."""
    project.run("standing", worker, "revoked")
