"""From events to verdicts, the workers' skills, and the labels that need training."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.arrays import NO, YES
from pipeline.crowd.answers import votes
from pipeline.crowd.majority import Tally
from pipeline.crowd.screening import review
from pipeline.store import crowd, keys, projects, record, revisions, verdicts
from pipeline.store.connection import Project

EVENTS_AT_ONCE = 2000
#: The crowd is reviewed each time the record has grown by the first share. That changes the weight
#: of every answer, so at the second share every label is retrained.
REVIEW_GROWTH, RETRAIN_GROWTH = 0.03, 0.1


def aggregate(project: Project) -> None:
    newest = verdicts.tidy(project)
    while (done := verdicts.progress(project)).aggregated < newest:
        end = min(done.aggregated + EVENTS_AT_ONCE, newest)
        events = record.events(project, done.aggregated, end)
        if afresh := any(event["type"] == "rebuild" for event in events):
            events = record.events(project, 0, end)
        _aggregate_span(project, done, end, events, afresh)


def _aggregate_span(
    project: Project,
    done: verdicts.Progress,
    end: int,
    events: Sequence[record.Entry],
    afresh: bool,
) -> None:
    """`afresh`, the events are all that there have been, and nothing derived is read."""
    spec, last = projects.spec_of(project), 0 if afresh else done.reviewed
    with crowd.replay(project) as replay:
        replay.read = end - len(events), events
    position = _review_position(events, end - len(events), last)
    reviewed = _review(project, position, stops=position > done.reviewed) if position > last else {}
    with crowd.replay(project) as replay:
        replay.advance(end)
        stopped = set(replay.box.stopped)
    kinds = {event["type"] for event in events}
    tallies, before = _tally(project, events, stopped, afresh)
    changed = {
        keys.parse_question(name).label
        for name, tally in tallies.items()
        if not keys.is_audit(name) and (spec.weighs or tally.outcome != before[name])
    } | {int(event["label"]) for event in events if event["type"] == "unpin"}
    reweighed = _grew(last, position, RETRAIN_GROWTH) or "standing" in kinds
    everything = "import" in kinds or (spec.weighs and reweighed)
    if everything and (collection := revisions.latest(project)):
        changed = set(range(len(collection.labels)))
    more = {**reviewed, "reviewed": position, "afresh": afresh}
    verdicts.commit(project, (done.aggregated, end), tallies, changed, more)


def _review_position(events: Sequence[record.Entry], start: int, last: int) -> int:
    """It follows from the events alone, however they were batched, so a rebuild finds the same."""
    for position, event in enumerate(events, start + 1):
        trains = event["type"] == "answer" and not keys.is_audit(event["question"])
        if event["type"] in ("standing", "ruling") or (
            trains and _grew(last, position, REVIEW_GROWTH)
        ):
            last = position
    return last


def _grew(before: int, after: int, share: float) -> bool:
    return math.log1p(after) // math.log1p(share) > math.log1p(before) // math.log1p(share)


def _tally(
    project: Project, events: Sequence[record.Entry], stopped: set[str], afresh: bool
) -> tuple[dict[str, Tally], dict[str, object]]:
    """The tallies that the events touch, and their outcomes before."""
    spec = projects.spec_of(project)
    # A checklist is tallied a label at a time. Events without an answer need only the questions.
    said = [
        (event, keys.question_name(vote.question, _only_audit(event)), vote)
        for event in events
        if "question" in event
        for vote in votes(
            event.get("answer", "skip"), keys.parse_question(event["question"]), len(spec.labels)
        )
    ]
    names = {name for _, name, _ in said}
    tallies = {name: Tally() for name in names} if afresh else verdicts.tallies(project, names)
    judged = {event["worker"] for event in events if event["type"] == "standing"}
    if judged and not afresh:
        tallies |= verdicts.tallies_with(project, judged)
    before: dict[str, object] = {name: tally.outcome for name, tally in tallies.items()}
    for event, name, vote in said:
        match event["type"]:
            case "answer":
                needed = 1 if keys.is_audit(name) else spec.overlap or 1
                tallies[name].record(event["worker"], vote.word, needed, vote.key)
            case "settle":
                tallies[name].settled = True
            case "presume":
                tallies[name].presumed = True
            case "ruling":
                tallies[name].ruling = YES if vote.word == "yes" else NO
    for tally in tallies.values():
        tally.ignored = sorted(stopped.intersection(tally.votes))
    return tallies, before


def _only_audit(event: record.Entry) -> bool:
    """The operator's word on an audit question is the truth, so it counts everywhere."""
    return keys.is_audit(event["question"]) and event["type"] != "ruling"


def _review(project: Project, position: int, stops: bool) -> dict[str, Any]:
    """Careless workers are stopped before the commit, so that the models never look current."""
    with crowd.replay(project) as replay:
        spec, ballots = projects.spec_of(project), replay.through(position)
    # Under a majority vote, skills matter only once there is something to compare answers with.
    if not (spec.weighs or (spec.overlap or 1) > 1 or ballots.gold.any()):
        return {}
    found = review(ballots)
    for worker in np.flatnonzero(found.careless & (spec.screens and stops)):
        crowd.set_standing(project, ballots.workers[worker], "careless")
    return crowd.encode(found, ballots, promote=spec.overlap_rule.adaptive)
