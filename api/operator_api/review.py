"""What the operator looks over, and their word on it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from api import shapes
from api.operator_api.projects import changed
from api.questions import locate, number_of
from api.reports import lists
from api.reports.lists import Browsing, Page
from api.reports.overview import Report
from api.routes import Routes, Upload
from pipeline.bags import Question
from pipeline.crowd.answers import Answer
from pipeline.crowd.prices import Terms
from pipeline.data.collection import Collection
from pipeline.data.records import Notes
from pipeline.data.vote_files import read_gold
from pipeline.errors import ConflictError, InputError
from pipeline.project import Strict
from pipeline.store import projects, revisions, rulings
from pipeline.store.connection import Project
from pipeline.validation import Name, validate

routes = Routes("review")


class ExampleChoice(Strict):
    example: Annotated[str, Field(max_length=1000, coerce_numbers_to_str=True)]


class GoldQuestion(ExampleChoice):
    part: int = Field(ge=0, strict=True)
    label: Name
    answer: Literal["yes", "no"]


class Gold(Strict):
    questions: list[GoldQuestion] = Field(min_length=1, max_length=rulings.MAX_GOLD)


class Ruling(ExampleChoice):
    #: None is the whole example.
    part: int | None = Field(default=None, ge=0, strict=True)
    label: Name
    answer: Literal["yes", "no"]
    gold: bool = Field(default=False, strict=True)


class Encoding(Strict):
    encoding: Name | None = None


@routes.get("/projects/<project_id>/examples", shapes.Questions)
def browse(project: Project, query: Browsing) -> Report:
    """Examples by a label's probability, each with the part that is its evidence."""
    return lists.browse(project, query)


@routes.get("/projects/<project_id>/disputed", shapes.Questions)
def list_disputed(project: Project, query: Page) -> Report:
    """Questions on which workers disagree, the most evenly split first."""
    return lists.disputed(project, query)


@routes.post("/projects/<project_id>/verdicts", shapes.Project)
def rule(project: Project, body: Ruling) -> Report:
    """Override the crowd and the models, on a part or a whole example."""
    if body.gold and body.part is None:
        raise InputError("Gold is a question about one part. Send `part`.")
    _rule(project, [body], body.gold)
    return changed(project)


@routes.get("/projects/<project_id>/gold", shapes.Questions)
def list_gold(project: Project) -> Report:
    """The operator's gold."""
    return lists.gold(project, Page(limit=rulings.MAX_GOLD))


@routes.post("/projects/<project_id>/gold", shapes.Project)
def add_gold(project: Project, body: Gold) -> Report:
    """Add gold questions, or change their answers."""
    _rule(project, body.questions, as_gold=True)
    return changed(project)


@routes.post("/projects/<project_id>/gold/file", shapes.Project)
def upload_gold(project: Project, query: Encoding, upload: Upload) -> Report:
    """Add gold from a table of example, part, label and answer."""
    questions = read_gold(upload.read(), query.encoding, Notes())
    return add_gold(project, validate(Gold, {"questions": questions}))


@routes.get("/projects/<project_id>/set-aside", shapes.Questions)
def list_set_aside(project: Project, query: Page) -> Report:
    """Questions that workers kept skipping."""
    return lists.set_aside(project, query)


@routes.post("/projects/<project_id>/set-aside/<question>", shapes.Project)
def rule_set_aside(project: Project, question: str, body: Answer) -> Report:
    """Answer a question that was set aside."""
    spec = projects.spec_of(project)
    ruling = body.encode(
        "label" if spec.rules.kind == "key-part" else spec.rules.kind, spec.label_names
    )
    if ruling == "skip":
        raise InputError(
            "A question that is set aside can't be skipped again. Answer it, or leave it."
        )
    rulings.rule_set_aside(project, question, ruling)
    return changed(project)


@routes.get("/projects/<project_id>/reports", shapes.Questions)
def list_reports(project: Project, query: Page) -> Report:
    """Examples that workers reported broken."""
    return lists.reports(project, query)


@routes.post("/projects/<project_id>/reports/<any(exclude, restore):action>", shapes.Project)
def judge_report(
    project: Project, action: Literal["exclude", "restore"], body: ExampleChoice
) -> Report:
    """Keep a reported example from workers for good, or give it back to them."""
    rulings.judge_report(project, number_of(body.example, _collection(project)), action)
    return changed(project)


def _rule(project: Project, said: Sequence[GoldQuestion | Ruling], as_gold: bool) -> None:
    spec = projects.spec_of(project)
    if as_gold and spec.rules.kind != "part":
        raise ConflictError(f"Gold is part questions, and {spec.strategy} asks none.")
    collection, answers = _collection(project), dict[Question, tuple[str, Terms]]()
    for each in said:
        question = locate(each.example, each.part, each.label, spec, collection)
        if question.label >= len(collection.labels):
            raise ConflictError(f"{each.label!r} is still being added. Try again shortly.")
        ruling = each.answer, collection.terms(question, spec.tariff)
        if answers.setdefault(question, ruling) != ruling:
            raise InputError(
                f"Part {each.part} of {each.example!r} has both answers for {each.label!r}."
            )
    rulings.rule(project, answers, as_gold)


def _collection(project: Project) -> Collection:
    if (collection := revisions.latest(project)) is None:
        raise ConflictError("The project has no examples. Import a file first.")
    return collection
