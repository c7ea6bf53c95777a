"""Votes and verdicts, which aggregation derives from the events."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic_core import to_json

from pipeline.arrays import NO, UNKNOWN, YES
from pipeline.crowd.majority import Tally
from pipeline.knowledge import Knowledge
from pipeline.store.connection import Project

#: Beginning a question writes this code (desk.lua). Aggregation writes the others.
PENDING, PRESUMED = "pending", "presumed"
#: A key part follows its "yes" after a colon.
CROWD_CODES = {YES: "yes", NO: "no", UNKNOWN: "unanswered"}
RULING_CODES = {YES: "ruled yes", NO: "ruled no"}
VERDICT_OF = {code: v for codes in (CROWD_CODES, RULING_CODES) for v, code in codes.items()}


def tidy(project: Project) -> int:
    """Expire leases and settle stalled questions. Returns the newest event's position."""
    return int(project.run("tidy"))


class Progress(NamedTuple):
    """The last event that the verdicts reflect, and the last that the workers' skills do."""

    aggregated: int
    reviewed: int


def progress(project: Project) -> Progress:
    return Progress(
        *(int(n or 0) for n in project.redis.hmget(project.key("state"), Progress._fields))
    )


def backlog(project: Project) -> int:
    events, aggregated = project.redis.hmget(project.key("state"), "events", "aggregated")
    return int(events) - int(aggregated or 0)


def ask_for_rebuild(project: Project) -> None:
    """Aggregation does it, on coming to this event."""
    project.run("rebuild")


def tallies(project: Project, questions: Collection[str]) -> dict[str, Tally]:
    names = list(questions)
    stored = project.redis.hmget(project.key("tallies"), names) if names else []
    return {n: Tally(**json.loads(text or "{}")) for n, text in zip(names, stored, strict=True)}


def tallies_with(project: Project, workers: set[str]) -> dict[str, Tally]:
    """Those that hold a vote from any of these."""
    stored = project.redis.hscan_iter(project.key("tallies"), count=1000)
    every = ((name, Tally(**json.loads(text))) for name, text in stored)
    return {name: tally for name, tally in every if not workers.isdisjoint(tally.votes)}


def commit(
    project: Project,
    span: tuple[int, int],
    updated: Mapping[str, Tally],
    changed: Iterable[int],
    review: Mapping[str, object],
) -> bool:
    """Store the outcome of the events in `span`, with the labels that now need training."""
    batch = {
        "tallies": {name: to_json(vars(tally)).decode() for name, tally in updated.items()},
        "verdicts": {name: code for name, tally in updated.items() if (code := _code(tally))},
        "changed": sorted(changed),
        **review,
    }
    return bool(project.run("commit_verdicts", *span, to_json(batch)))


def _code(tally: Tally) -> str | None:
    if tally.ruling:
        return RULING_CODES[tally.ruling]
    if tally.settled:
        return CROWD_CODES[tally.verdict] + ("" if tally.key is None else f":{tally.key}")
    return PRESUMED if tally.presumed else None


def fill(
    knowledge: Knowledge, stored: Sequence[Mapping[str, str]], checklists: Iterable[str]
) -> None:
    """Add one `verdicts` hash to each column of `knowledge`, and the fields of `verdicts:all`."""
    given = replace(knowledge).given  # From a copy, since rulings will change it.
    knowledge.asked_whole[[int(field[1:]) for field in checklists]] = True
    for column, codes in enumerate(stored):
        _fill_parts(knowledge, column, {int(f): code for f, code in codes.items() if f[0] != "e"})
        for field, code in codes.items():
            ruled = code in RULING_CODES.values()
            if field[0] == "e" and (ruled or given[int(field[1:]), column] == UNKNOWN):
                _fill_whole(knowledge, int(field[1:]), column, code)


def _fill_parts(knowledge: Knowledge, column: int, by_part: Mapping[int, str]) -> None:
    parts = np.array(list(by_part), dtype=np.int64)
    codes = np.array(list(by_part.values()), dtype=str)
    knowledge.asked[parts, column] = True
    knowledge.pending[parts[codes == PENDING], column] = True
    for verdict in (YES, NO):
        ruled = parts[codes == RULING_CODES[verdict]]
        knowledge.parts[parts[codes == CROWD_CODES[verdict]], column] = verdict
        knowledge.parts[ruled, column] = knowledge.given_parts[ruled, column] = verdict


def _fill_whole(knowledge: Knowledge, example: int, column: int, code: str) -> None:
    if code == PRESUMED:
        knowledge.presumed[example, column] = True
        return
    word, _, key = code.partition(":")
    knowledge.asked_whole[example, column] = True
    knowledge.whole[example, column] = VERDICT_OF.get(word, UNKNOWN)
    if word in RULING_CODES.values():
        knowledge.given_whole[example, column] = VERDICT_OF[word]
    if key and knowledge.parts[part := knowledge.layout.starts[example] + int(key), column] != NO:
        knowledge.parts[part, column] = YES
