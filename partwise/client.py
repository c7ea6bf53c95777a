"""A client for the HTTP API, as the operator or as a worker. docs/api.md explains each route."""

import secrets
import time
from collections.abc import Callable, Iterator
from typing import IO, Any, Literal, TypeVar, cast
from urllib.parse import quote

from api import shapes
from api.shapes import Job, Project, Questions, Turn
from partwise.transport import ApiError, Transport, given

Reply = TypeVar("Reply")
YesOrNo = Literal["yes", "no"]
ReviewList = Literal["disputed", "set-aside", "reports", "gold"]
POLL_SECONDS = 0.2


class Client(Transport):
    """`project` is always a project's id, and amounts are decimal strings."""

    # Projects

    def create_project(self, **fields: Any) -> Project:
        return cast(Project, self.call("POST", "/projects", json=fields))

    def projects(self) -> list[Project]:
        return list(self.call("GET", "/projects")["projects"])

    def project(self, project: str) -> Project:
        return self._get(Project, project)

    def start(self, project: str) -> Project:
        return self._post(project, "start")

    def pause(self, project: str) -> Project:
        return self._post(project, "pause")

    def archive(self, project: str) -> Project:
        return self._post(project, "archive")

    def set_budget(self, project: str, budget: str) -> Project:
        return self._post(project, "budget", budget=budget)

    def edit(self, project: str, **fields: Any) -> Project:
        return self._post(project, "settings", **fields)

    def renew_invite(self, project: str, invite: str) -> Project:
        return self._post(project, "invite", invite=invite)

    def forecast(
        self, project: str, budget: str | None = None, pay_per_answer: str | None = None
    ) -> shapes.Forecast:
        return self._get(
            shapes.Forecast, project, "forecast", budget=budget, pay_per_answer=pay_per_answer
        )

    def spending(self, project: str) -> shapes.Spending:
        return self._get(shapes.Spending, project, "spending")

    # Labels

    def add_labels(self, project: str, labels: list[dict[str, Any]]) -> Project:
        return self._post(project, "labels", labels=labels)

    def edit_label(self, project: str, label: str, **fields: Any) -> Project:
        """The fields are `name`, `description` and `keywords`."""
        return self._post(project, "labels/edit", label=label, **fields)

    def stop_label(self, project: str, label: str) -> Project:
        return self._post(project, "labels/stop", label=label)

    def resume_label(self, project: str, label: str) -> Project:
        return self._post(project, "labels/resume", label=label)

    # Files

    def preview(
        self, project: str, filename: str, content: bytes, **options: Any
    ) -> shapes.Preview:
        upload = {"params": {"filename": filename, **options}, "content": content}
        return cast(shapes.Preview, self.call("POST", _path(project, "preview"), **upload))

    def import_examples(
        self,
        project: str,
        filename: str,
        content: bytes,
        on_progress: Callable[[Job], object] = lambda job: None,
        **options: Any,
    ) -> Job:
        """Upload a file, and wait for its job. Returns the job, or raises its error."""
        params = {"filename": filename, **options}
        sent = self.call("POST", _path(project, "examples"), params=params, content=content)
        while (job := self.job(sent["job"]))["state"] in ("queued", "running"):
            on_progress(job)
            time.sleep(POLL_SECONDS)
        if job["state"] == "failed":
            raise ApiError(f"Nothing was imported from {filename}. {job['error']}", 400)
        return job

    def job(self, job: str) -> Job:
        return cast(Job, self.call("GET", f"/jobs/{quote(job, safe='')}"))

    def jobs(self, project: str) -> list[Job]:
        return self._get(shapes.Jobs, project, "jobs")["jobs"]

    def export(self, project: str, name: str = "labels", raw: bool = False) -> Iterator[bytes]:
        """`name` is a file's, such as labels.parquet or model.npz. Without an ending it is CSV."""
        name = quote(name if "." in name else f"{name}.csv", safe="")
        return self.stream("GET", _path(project, f"export/{name}"), params={"raw": raw or None})

    def predict(
        self, project: str, filename: str, content: bytes, **options: Any
    ) -> Iterator[bytes]:
        """Label a file with the models, in the `format` csv, jsonl, parquet or json."""
        params = {"filename": filename, **options}
        return self.stream("POST", _path(project, "predict"), params=params, content=content)

    # The crowd

    def workers(self, project: str) -> list[shapes.Worker]:
        return self._get(shapes.Workers, project, "workers")["workers"]

    def ban(self, project: str, worker: str) -> Project:
        return self._post(project, "workers/ban", worker=worker)

    def reinstate(self, project: str, worker: str) -> Project:
        return self._post(project, "workers/reinstate", worker=worker)

    def revoke(self, project: str, worker: str) -> Project:
        return self._post(project, "workers/revoke", worker=worker)

    def add_gold(self, project: str, questions: list[dict[str, Any]]) -> Project:
        """Each has `example`, `part`, `label` and `answer`."""
        return self._post(project, "gold", questions=questions)

    def audit(self, project: str, answers: int | None = None) -> shapes.Audit:
        """The audit's findings, and a `quote` for this many more answers."""
        return self._get(shapes.Audit, project, "audit", answers=answers)

    def buy_audit(self, project: str, total_answers: int) -> Project:
        """`total_answers` is the quote's, so that a repeated call buys nothing more."""
        return self._post(project, "audit", total_answers=total_answers)

    # Review

    def review(self, project: str, which: ReviewList = "disputed", **page: int) -> Questions:
        return self._get(Questions, project, which, **page)

    def browse(self, project: str, label: str, **query: Any) -> Questions:
        return self._get(Questions, project, "examples", label=label, **query)

    def rule(
        self,
        project: str,
        example: str,
        label: str,
        answer: YesOrNo,
        part: int | None = None,
        gold: bool = False,
    ) -> Project:
        """The operator's word on a part, or with no `part` on the whole example."""
        return self._post(
            project, "verdicts", example=example, label=label, answer=answer, part=part, gold=gold
        )

    def rule_set_aside(self, project: str, question: str, answer: YesOrNo | list[str]) -> Project:
        return self._post(project, f"set-aside/{quote(question, safe='')}", **_said(answer))

    def judge_report(
        self, project: str, example: str, outcome: Literal["exclude", "restore"]
    ) -> Project:
        return self._post(project, f"reports/{outcome}", example=example)

    def models(self, project: str) -> list[shapes.LabelVersions]:
        return self._get(shapes.Models, project, "models")["labels"]

    def roll_back(self, project: str, label: str, version: int) -> Project:
        return self._post(project, "models/rollback", label=label, version=version)

    def unpin(self, project: str, label: str) -> Project:
        return self._post(project, "models/unpin", label=label)

    # Paying

    def shifts(self, project: str) -> list[shapes.Shift]:
        return self._get(shapes.Shifts, project, "shifts")["shifts"]

    def payouts(self, project: str) -> list[shapes.Payout]:
        return self._get(shapes.Payouts, project, "payouts")["payouts"]

    def create_payout(self, project: str, idempotency_key: str = "") -> shapes.Payout:
        headers = {"Idempotency-Key": idempotency_key}
        return cast(shapes.Payout, self.call("POST", _path(project, "payouts"), headers=headers))

    def export_payout(
        self, project: str, batch: int, form: Literal["workers", "prolific"] = "workers"
    ) -> Iterator[bytes]:
        return self.stream("GET", _path(project, f"payouts/{batch}/{form}.csv"))

    # Keeping

    def backup(self, project: str) -> Iterator[bytes]:
        return self.stream("GET", _path(project, "backup.zip"), timeout=None)

    def restore(self, backup: bytes | IO[bytes]) -> Project:
        return cast(Project, self.call("POST", "/restore", content=backup, timeout=None))

    def rebuild(self, project: str) -> Project:
        """It is done once `settled` returns."""
        return self._post(project, "rebuild")

    def settled(self, project: str) -> Project:
        """Wait until the models reflect every event. A busy project may never get there."""
        while not (found := self.project(project))["models_current"]:
            if found["training_error"]:
                raise ApiError(found["training_error"], 503)
            time.sleep(POLL_SECONDS)
        return found

    # A worker's calls

    def join(self, invite: str, worker: str, secret: str | None = None) -> "Client":
        """A client that acts as this worker. Joining again needs the same `secret`."""
        body = {"invite": invite, "worker": worker, "secret": secret or secrets.token_urlsafe()}
        return Client(self.url, self.call("POST", "/join", json=body)["token"])

    def enter(self, invite: str, participant: str, study: str = "", session: str = "") -> "Client":
        """A client that works this participant's shift."""
        body = {"invite": invite, "participant": participant, "study": study, "session": session}
        return Client(self.url, self.call("POST", "/shifts", json=body)["token"])

    def next_task(self) -> Turn:
        return self._turn("next")

    def answer(self, task: str, answer: str | list[str], part: int | None = None) -> Turn:
        """Yes, no or skip, with the key `part` where that is asked; or a checklist's labels."""
        return self._turn(f"{task}/answer", **_said(answer), part=part)

    def report(self, task: str, note: str) -> Turn:
        """Skip a task whose example is broken."""
        return self._turn(f"{task}/answer", answer="skip", report=note)

    def undo(self, task: str) -> Turn:
        return self._turn(f"{task}/undo")

    def _get(self, shape: type[Reply], project: str, route: str = "", /, **query: Any) -> Reply:
        return cast(Reply, self.call("GET", _path(project, route), params=query))

    def _post(self, project: str, route: str, /, **body: Any) -> Project:
        return cast(Project, self.call("POST", _path(project, route), json=body))

    def _turn(self, route: str, /, **body: Any) -> Turn:
        return cast(Turn, self.call("POST", f"/tasks/{quote(route)}", json=given(body)))


def _path(project: str, route: str) -> str:
    return f"/projects/{quote(project, safe='')}/{route}".removesuffix("/")


def _said(answer: str | list[str]) -> dict[str, Any]:
    return {"answer" if isinstance(answer, str) else "labels": answer}
