"""What workers do: join, take a task, answer, undo. Each is one Lua script."""

import hashlib
import hmac
import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipeline.bags import Question
from pipeline.errors import AccessError, NotFoundError
from pipeline.store import keys, projects
from pipeline.store.connection import Project, Store


class Task(NamedTuple):
    id: str
    question: Question
    price: int
    expires_ms: int
    #: The answer that an undo reopened.
    previous: str | None
    #: In the qualification round: how many of its questions the worker has answered.
    tested: int | None


@dataclass(frozen=True)
class Turn:
    """The outcome of a request: a task, or the status that says why there is none."""

    task: Task | None
    status: str | None
    accepted: bool | None
    reason: str | None
    #: On an answer in the qualification round: whether it was `correct`, and the right `answer`.
    feedback: dict[str, Any] | None
    last_task: str | None
    answers: int
    earned: int
    collection: str | None
    spec_version: int
    #: As enter.lua makes it, for a worker from a panel.
    shift: dict[str, Any] | None
    #: The caller must send the message that starts aggregation.
    wake: bool


def join(project: Project, name: str, secret: str) -> str:
    """The worker's token. Only its digest is stored, and the secret is not stored at all."""
    token = _token(project, name, secret)
    project.run("join", name, _digest(token))
    return token


def enter(project: Project, name: str, study: str, session: str, dearest_task: int) -> str:
    """Start a shift. The same three ids give the same token, so the link survives a reload."""
    token = _token(project, name, study, session)
    project.run("enter", name, _digest(token), study, session, dearest_task)
    return token


def _token(project: Project, *proofs: str) -> str:
    salt = project.redis.hget(project.key("state"), "salt")
    return f"{project.id}.{hmac.digest(salt.encode(), json.dumps(proofs).encode(), 'sha256').hex()}"


def task_id(project: Project, number: object) -> str:
    return f"{project.id}-{number}"


class Desk:
    """One worker's side of a project."""

    def __init__(self, store: Store, token: str) -> None:
        try:
            self.project = projects.find(store, token.partition(".")[0])
        except NotFoundError:
            raise AccessError("This needs a worker's token. Join the project first.") from None
        self.digest = _digest(token)

    def next(self) -> Turn:
        return self._turn(self.project.run("next", self.digest))

    def answer(self, task: str, answer: str, report: str | None = None) -> Turn:
        said = (answer,) if report is None else (answer, report)
        return self._turn(self.project.run("answer", self.digest, self._number(task), *said))

    def question(self, task: str) -> Question:
        """Of a task that the worker holds, or last answered."""
        return keys.parse_question(self.project.run("look", self.digest, self._number(task)))

    def undo(self, task: str) -> Turn:
        return self._turn(self.project.run("undo", self.digest, self._number(task)))

    def _number(self, task: str) -> str:
        """0, which no task has, for an id that isn't this project's."""
        match = re.fullmatch(task_id(self.project, "([0-9]{1,12})"), task)
        return match[1] if match else "0"

    def _turn(self, reply: dict[str, Any]) -> Turn:
        task = None
        if held := reply.get("task"):
            name, question = task_id(self.project, held["number"]), held["question"]
            terms = int(held["price"]), held["expires"], held.get("previous"), held.get("tested")
            task = Task(name, keys.parse_question(question), *terms)
        return Turn(
            task=task,
            status=reply.get("status"),
            accepted=reply.get("accepted"),
            reason=reply.get("reason"),
            feedback=reply.get("feedback"),
            last_task=task_id(self.project, reply["last"]) if "last" in reply else None,
            answers=reply["answers"],
            earned=int(reply["earned"]),
            collection=reply.get("collection"),
            spec_version=reply["spec"],
            shift=reply.get("shift"),
            wake=reply["wake"],
        )


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
