"""Lists of questions for the operator to look at."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

import numpy as np
from pydantic import Field

from api.questions import describe, for_operator
from api.reports.overview import Report
from pipeline.arrays import UNKNOWN
from pipeline.bags import ALL, Question
from pipeline.models.outcome import SOURCES
from pipeline.project import Strict
from pipeline.store import crowd, keys, projects, results, revisions, rulings
from pipeline.store.connection import Project
from pipeline.validation import Name

Item = TypeVar("Item")
#: A question is disputed if at least this share of its answers go against the rest.
DISSENT = 0.25


class Page(Strict):
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=100, ge=1, le=1000)


class Browsing(Page):
    #: None is the first.
    label: Name | None = None
    min_probability: float = Field(default=0, ge=0, le=1)
    max_probability: float = Field(default=1, ge=0, le=1)
    source: Literal["model", "crowd", "given"] | None = None
    order: Literal["likeliest", "unsure", "unlikeliest"] = "likeliest"


def _listed(
    project: Project,
    items: Sequence[Item],
    page: Page,
    read: Callable[[Item], tuple[Question, Report]],
) -> Report:
    """`read` gives an item's question, and what to say beside it."""
    spec, collection = projects.spec_of(project), revisions.latest(project)
    shown = map(read, items[page.offset : page.offset + page.limit])
    place = for_operator(project)
    questions = (
        [describe(q, spec, collection, place) | more for q, more in shown] if collection else []
    )
    return {"questions": questions, "total": len(items)}


def set_aside(project: Project, page: Page) -> Report:
    names = rulings.set_aside(project)
    return _listed(
        project, names, page, lambda name: (keys.parse_question(name), {"question": name})
    )


def gold(project: Project, page: Page) -> Report:
    return _listed(
        project, rulings.gold(project), page, lambda each: (each[0], {"answer": each[1]})
    )


def reports(project: Project, page: Page) -> Report:
    def read(report: Report) -> tuple[Question, Report]:
        said = {name: report[name] for name in ("worker", "note", "count")}
        return keys.parse_question(report["question"]), said | {"excluded": "excluded" in report}

    return _listed(project, rulings.reports(project), page, read)


def disputed(project: Project, page: Page) -> Report:
    ballots = crowd.ballots(project)
    answers, yeses = ballots.counted().counts(len(ballots))
    against = np.minimum(yeses, answers - yeses)
    dissent = against / np.maximum(answers, 1)
    found = np.flatnonzero((dissent >= DISSENT) & (ballots.ruled == UNKNOWN))

    def read(index: int) -> tuple[Question, Report]:
        return ballots.question(index), {
            "yes": int(yeses[index]),
            "no": int(answers[index] - yeses[index]),
        }

    return _listed(
        project, found[np.lexsort((-against[found], -dissent[found]))].tolist(), page, read
    )


def browse(project: Project, query: Browsing) -> Report:
    label = projects.spec_of(project).label_number(query.label) if query.label else 0
    if (labelled := results.labelled(project)) is None:
        return {"questions": [], "total": 0}
    chances, values, sources, evidence = labelled.outcome.of_label(label)
    wanted = (chances >= query.min_probability) & (chances <= query.max_probability)
    found = np.flatnonzero(
        wanted & (sources == SOURCES.index(query.source) if query.source else True)
    )
    ranks = {"likeliest": -chances, "unsure": abs(chances - 0.5), "unlikeliest": chances}[
        query.order
    ]
    starts = labelled.collection.layout.starts

    def read(n: int) -> tuple[Question, Report]:
        part = int(starts[n] + evidence[n]) if evidence[n] >= 0 else ALL
        figures = {"probability": round(float(chances[n]), 6), "value": int(values[n])}
        return Question(n, part, label), figures | {"source": SOURCES[sources[n]]}

    return _listed(project, found[np.argsort(ranks[found], kind="stable")].tolist(), query, read)
