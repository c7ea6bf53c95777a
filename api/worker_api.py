"""The workers' routes. A request runs one Lua script and does no learning."""

from typing import Any

from flask import Response

from api import auth, questions, shapes
from api.context import services
from api.routes import Routes
from api.tables import timestamp
from pipeline.bags import ALL, Question
from pipeline.crowd.answers import Answer, votes
from pipeline.crowd.money import format_micros
from pipeline.errors import NotFoundError
from pipeline.project import Panel, ProjectSpec
from pipeline.store import desk, projects, revisions
from pipeline.store.connection import Project
from workers import dispatch

routes = Routes("tasks", audience="worker")


@routes.post("/tasks/next", shapes.Turn)
def next_task() -> dict[str, Any]:
    """The task that the worker holds, or a new one."""
    worker = _desk()
    return _reply(worker.project, worker.next())


@routes.post("/tasks/<task_id>/answer", shapes.Turn)
def answer(task_id: str, body: Answer) -> dict[str, Any]:
    """Answer a task, and get the next."""
    worker = _desk()
    spec = projects.spec_of(worker.project, 0 if body.labels is None else None)
    said = body.encode(spec.rules.kind, spec.label_names)
    return _reply(worker.project, worker.answer(task_id, said, body.report))


@routes.post("/tasks/<task_id>/undo", shapes.Turn)
def undo(task_id: str) -> dict[str, Any]:
    """Get the last task again."""
    worker = _desk()
    return _reply(worker.project, worker.undo(task_id))


@routes.get(f"/tasks/<task_id>/media/<int:part>/{questions.MEDIA}", questions.MEDIA_TYPES)
def task_media(task_id: str, part: int, medium: str) -> Response:
    """The image or the clip of a task that the worker holds, or last answered."""
    worker = _desk()
    question, collection = worker.question(task_id), revisions.latest(worker.project)
    if collection and question.part != ALL and part != collection.position(*question[:2]):
        raise NotFoundError("The task is not about that part.")
    return questions.media(worker.project, collection, question.example, part, medium)


def _desk() -> desk.Desk:
    return desk.Desk(services().store, auth.bearer_token())


def _reply(project: Project, turn: desk.Turn) -> dict[str, Any]:
    if turn.wake:
        dispatch.send(services().celery, project, "aggregate")
    spec = projects.spec_of(project, turn.spec_version)
    optional = {name: getattr(turn, name) for name in ("status", "accepted", "reason", "feedback")}
    optional["shift"] = turn.shift and spec.panel and _shift(turn.shift, spec.panel)
    return {
        "task": _task(project, spec, turn),
        "answers": turn.answers,
        "earned": format_micros(turn.earned),
        "last_task": turn.last_task,
        **{name: value for name, value in optional.items() if value is not None},
    }


def _task(project: Project, spec: ProjectSpec, turn: desk.Turn) -> dict[str, Any] | None:
    if not ((task := turn.task) and turn.collection):
        return None
    practice = {"number": (task.tested or 0) + 1, "of": spec.qualification}
    collection, under = revisions.load(project, turn.collection), f"/tasks/{task.id}/media"
    return {
        "id": task.id,
        **questions.describe(task.question, spec, collection, lambda _, part: f"{under}/{part}"),
        "pay": format_micros(task.price),
        "expires": timestamp(task.expires_ms),
        "previous_answer": task.previous and _in_words(task.previous, task.question, spec),
        **({} if task.tested is None else {"qualification": practice}),
    }


def _in_words(answer: str, question: Question, spec: ProjectSpec) -> str | list[str]:
    """Yes, no or skip; or a checklist's labels."""
    said = votes(answer, question, len(spec.labels))
    if question.label != ALL or answer == "skip":
        return said[0].word
    return [spec.labels[vote.question.label].name for vote in said if vote.word == "yes"]


def _shift(shift: dict[str, Any], panel: Panel) -> shapes.OwnShift:
    outcome, code, url = shift.get("outcome"), None, None
    if outcome == "turned away" and panel.no_work_code:
        code = panel.no_work_code
        url = panel.completion_url and panel.completion_url.replace(panel.completion_code, code)
    elif outcome not in (None, "abandoned"):
        code, url = panel.completion_code, panel.completion_url
    return {
        "answers": shift["answers"],
        "of": shift["most"],
        "reward": format_micros(int(shift["reward"])),
        "outcome": outcome,
        "completion_code": code,
        "completion_url": url,
    }
