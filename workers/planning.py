"""Refilling the queue from the verdicts and whatever models there are."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pipeline.audit.cases import Audit, Cases
from pipeline.audit.intervals import Quality, assess, macro_f1
from pipeline.bags import Question
from pipeline.crowd.evidence import Evidence
from pipeline.project import ProjectSpec
from pipeline.store import plans, snapshots
from pipeline.store.connection import Project
from pipeline.store.plans import Entry
from pipeline.store.snapshots import Snapshot
from pipeline.strategies import Situation, Strategy
from pipeline.strategies.advice import advise
from workers import graph_learning

#: The queue holds enough for the crowd to go on until the next plan: so many for each worker, with
#: more for each second that planning takes, or so many times what they took from one plan. Before
#: they come, it is ready for a rush, and it shrinks by at most a third at a time.
DEPTH_PER_WORKER, DEPTH_PER_SECOND, DEPTH_PER_TAKEN = 2, 2, 3
MIN_DEPTH, IDLE_DEPTH, MAX_DEPTH = 300, 2000, 20_000
#: Quality is estimated again once the answers, or the audit's cases, have grown by this much.
PROGRESS_GROWTH, PROGRESS_STEP = 1.05, 10


def plan(project: Project) -> None:
    began = time.monotonic()
    if (snapshot := snapshots.take(project)) is None:
        return
    spec, strategy, situation = snapshot.spec, snapshot.spec.rules, snapshot.situation()
    if spec.rho and strategy.learner == "graph":
        situation = replace(situation, graph=graph_learning.weights(snapshot))
    presumed = strategy.presume(situation)
    situation = replace(situation, knowledge=situation.knowledge.presuming(presumed))
    entries: list[Entry] = []
    outlook = _outlook(snapshot, spec, situation) if spec.weighs else []
    depth = _depth(snapshot, time.monotonic() - began)
    if spec.weighs:
        resting = [label for label, each in enumerate(outlook) if each["stopped"]]
        situation = situation.changed(resting=resting)
        entries, cases = _audit(snapshot, spec, situation, depth)
        audited = any(len(each.examples) for each in cases)
        qualities = assess(situation.beliefs, cases) if audited else [Quality(0)] * len(cases)
        for each, quality in zip(outlook, qualities, strict=True):
            each["audit"] = quality.report()
    questions = strategy.select(situation, depth)
    entries += _entries(questions, spec, situation, situation.knowledge.evidence, audit=False)
    entries = [entry for entry in entries if entry.question.example not in snapshot.withheld]
    priced_out = bool(entries or (not questions and _beyond_funds(strategy, situation)))
    entries = [entry for entry in entries if snapshot.price(entry.question) <= snapshot.unspent]
    progress = _progress(snapshot, situation, cases, not entries) if spec.weighs else None
    priced_out &= not entries
    made = plans.Plan(entries, depth, strategy.serial, presumed, priced_out, outlook, progress)
    plans.publish(snapshot, made)


def _depth(snapshot: Snapshot, seconds: float) -> int:
    each = DEPTH_PER_WORKER + int(DEPTH_PER_SECOND * seconds)
    demand = max(MIN_DEPTH, each * snapshot.crowd, DEPTH_PER_TAKEN * snapshot.taken)
    ready = snapshot.depth * 2 // 3 if snapshot.crowd else IDLE_DEPTH * each // DEPTH_PER_WORKER
    return min(max(demand, ready), MAX_DEPTH)


def _beyond_funds(strategy: Strategy, situation: Situation) -> bool:
    return bool(strategy.select(situation.changed(funds=math.inf), 1))


def _progress(
    snapshot: Snapshot, situation: Situation, cases: Sequence[Cases], ended: bool
) -> dict[str, Any] | None:
    """A point for the curve of quality against spend, if one is due."""
    audited = sum(len(each.examples) for each in cases)
    now = {"answers": snapshot.answers, "cases": audited}
    for last in plans.progress(snapshot.project, -1):
        grown = any(now[name] > PROGRESS_GROWTH * last[name] + PROGRESS_STEP for name in now)
        if not (grown or (ended and now["answers"] != last["answers"])):
            return None
    if not all(training.blob for training in snapshot.trainings):
        return None
    return now | {"spent": snapshot.spent} | macro_f1(situation.beliefs, cases)._asdict()


def _outlook(snapshot: Snapshot, spec: ProjectSpec, situation: Situation) -> list[dict[str, Any]]:
    def stopped(label: int, advised: bool) -> str | None:
        if said := snapshot.label_states.get(label):
            return "operator" if said == "stopped" else None
        return "automatic" if advised and spec.auto_stop else None

    return [
        advice._asdict() | {"stopped": stopped(label, advice.stop_advised)}
        for label, advice in enumerate(advise(situation, spec.answers_per_fix))
    ]


def _audit(
    snapshot: Snapshot, spec: ProjectSpec, situation: Situation, depth: int
) -> tuple[list[Entry], list[Cases]]:
    """Its next questions, which go before all others, and its cases so far."""
    assert snapshot.ballots is not None
    labels, funds = range(len(spec.labels)), min(snapshot.audit_room, depth)
    if not (funds or snapshot.ballots.audit.any()):
        return [], [Cases.none() for _ in labels]
    audit = Audit.of(situation.beliefs, snapshot.ballots, spec.max_overlap)
    questions = audit.select(snapshot.audit_pending, funds, spec.seed)
    cases = [audit.cases(label) for label in labels]
    return _entries(questions, spec, situation, audit.evidence, audit=True), cases


def _entries(
    questions: Sequence[Question],
    spec: ProjectSpec,
    situation: Situation,
    evidence: Evidence,
    audit: bool,
) -> list[Entry]:
    if not spec.weighs:
        return [Entry(question, spec.overlap_rule.most) for question in questions]
    asked = zip(evidence.part.tolist(), evidence.label.tolist(), strict=True)
    answers = dict(zip(asked, evidence.answers.tolist(), strict=True))
    fixed = None if audit else spec.overlap
    return [
        Entry(q, fixed or answers.get(q[1:], 0) + 1, situation.beliefs.hint(q), audit)
        for q in questions
    ]
