"""A project's verdicts and models at one instant, for training, planning and export."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pipeline.arrays import NO, YES, Ints
from pipeline.bags import ALL, Question
from pipeline.crowd.ballots import Ballots
from pipeline.crowd.evidence import weigh
from pipeline.data.collection import Collection
from pipeline.knowledge import Knowledge
from pipeline.models.scores import Scores
from pipeline.project import ProjectSpec
from pipeline.store import crowd, keys, models, projects, revisions, verdicts
from pipeline.store.connection import Project
from pipeline.strategies import Situation

COUNTERS = ("aggregated", "plans", "models", "budget", "spent", "spec_version")
LAST_PLAN = ("plan_taken", "plan_depth")
AUDIT = ("events", "answers", "audit_answers", "audit_begun")


@dataclass(frozen=True)
class Snapshot:
    project: Project
    revision: str
    collection: Collection
    #: With the labels that the collection has been fitted to.
    spec: ProjectSpec
    #: The labels that were read: one column of `knowledge`, and one training, for each.
    labels: Sequence[int]
    knowledge: Knowledge
    trainings: list[models.Training]
    #: The last event that the verdicts reflect.
    position: int
    #: Counters that tell a plan's publication what has happened since.
    plans: int
    published: int
    recent: int
    #: The most questions that either of the last two plans has given out.
    taken: int
    #: How many the last plan was to hold.
    depth: int
    #: Workers who hold a task or are waiting for one.
    crowd: int
    #: What is left of the budget, in millionths.
    unspent: int
    spent: int
    #: The verdicts reflect at least this many.
    answers: int
    #: Examples that were reported broken.
    withheld: frozenset[int]
    #: The answers that the audit may still ask for.
    audit_room: int
    #: "stopped" or "resumed", for the labels of which the operator has said either.
    label_states: Mapping[int, str]
    #: Under the default strategy.
    ballots: Ballots | None
    audit_pending: Sequence[Question]

    def scores(self) -> list[Scores]:
        return [
            models.load_scores(self.project, label, training).covering(self.collection.layout)
            for label, training in zip(self.labels, self.trainings, strict=True)
        ]

    @cached_property
    def part_prices(self) -> Ints:
        return self.spec.tariff.of_parts(self.collection.lengths)

    def price(self, question: Question) -> int:
        if ALL not in question:
            return int(self.part_prices[question.part])
        return self.collection.terms(question, self.spec.tariff).price(self.spec.tariff)

    def situation(self) -> Situation:
        free = Situation(self.collection.bags, self.knowledge, self.scores(), self.spec.seed)
        paid = replace(free, funds=self.unspent, part_prices=np.maximum(self.part_prices, 1.0))
        return paid if self.part_prices.any() else free

    def previous_arrays(self, column: int) -> dict[str, Any]:
        """The newest model, to start from. An import rescales the features, and then none is."""
        last = self.trainings[column]
        comparable = last.collection == self.revision
        return models.load_arrays(self.project, self.labels[column], last) if comparable else {}

    def training_of(self, column: int, gap: float | None = None) -> models.Training:
        """The record for a model trained on this snapshot."""
        counts = (int(np.sum(self.knowledge.examples[:, column] == v)) for v in (YES, NO))
        positives, negatives = counts
        trained = models.Training(self.position, self.revision, positives, negatives, gap)
        return replace(trained, answers=self.answers)


def take(project: Project, label: int | None = None) -> Snapshot | None:
    """Of one label, or of all, as the default strategy needs. None before the first import."""
    spec = projects.spec_of(project)
    labels = list(range(len(spec.labels))) if label is None else [label]
    with (
        crowd.replay(project) if spec.weighs else nullcontext() as replay,
        project.redis.pipeline() as pipe,
    ):
        pipe.hmget(project.key("state"), "collection", "crowd", *COUNTERS, *LAST_PLAN, *AUDIT)
        pipe.hmget(project.key("state"), [f"label:{each}" for each in labels])
        pipe.hmget(project.key("trained"), labels)
        pipe.llen(project.key("recent")).zcard(project.key("present"))
        pipe.hkeys(project.key("verdicts", "all")).smembers(project.key("withheld"))
        pipe.hgetall(project.key("verdicts", "audit")).hgetall(project.key("skills"))
        for each in labels:
            pipe.hgetall(project.key("verdicts", each))
        state, said, trained, recent, present, checklists, withheld, *rest = pipe.execute()
        audited, skills, *stored = rest
        revision, typical, *numbers = state
        counts = (int(n or 0) for n in numbers)
        position, plans, published, budget, spent, version, taken, depth, *audit = counts
        ballots = replay.through(position) if replay else None
    if revision is None:
        return None
    collection = revisions.load(project, revision)
    if label is None and len(labels) < len(collection.labels):
        return take(project)  # A label was added, and fitted, since the first line.
    spec = projects.spec_of(project, version).with_first(len(collection.labels))
    labels = labels[: len(spec.labels)]
    said, trained, stored = (each[: len(labels)] for each in (said, trained, stored))
    columns = slice(None) if label is None else labels
    given = collection.given_parts[:, columns], collection.given_examples[:, columns]
    knowledge = replace(Knowledge.from_given(collection.layout, *given), quorum=spec.quorum)
    verdicts.fill(knowledge, stored, checklists)
    _withhold(knowledge, broken := frozenset(map(int, withheld)))
    if ballots is not None:
        evidence = weigh(ballots, crowd.decode(typical, skills, ballots.workers), spec.overlap_rule)
        knowledge = knowledge.weighing(evidence, collection.view.twins)
    events, answers, bought, begun = audit
    return Snapshot(
        project=project,
        revision=revision,
        collection=collection,
        spec=spec,
        labels=labels,
        knowledge=knowledge,
        trainings=[models.Training.parse(text) for text in trained],
        position=position,
        plans=plans,
        published=published,
        recent=recent,
        taken=max(recent, taken),
        depth=depth,
        crowd=present,
        unspent=budget - spent,
        spent=spent,
        answers=max(answers - (events - position), 0),
        withheld=broken,
        audit_room=max(int(bought + spec.audit_share * answers) - begun, 0),
        label_states={each: word for each, word in zip(labels, said, strict=True) if word},
        ballots=ballots,
        audit_pending=[keys.parse_question(n) for n, c in audited.items() if c == verdicts.PENDING],
    )


def _withhold(knowledge: Knowledge, examples: frozenset[int]) -> None:
    """Every strategy passes over what has been asked already."""
    for example in examples:
        knowledge.asked[knowledge.layout.parts_of(example)] = knowledge.asked_whole[example] = True
