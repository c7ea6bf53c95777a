"""Creating, editing and controlling a project and its labels."""

from typing import Any, Literal

from flask import request
from pydantic import Field, create_model

from api import shapes
from api.context import services
from api.reports import money, overview
from api.reports.overview import Report
from api.routes import Routes
from pipeline.crowd.money import Amount
from pipeline.errors import ConflictError
from pipeline.project import EDITABLE, MAX_LABELS, Label, ProjectSpec, Prose, Strict
from pipeline.store import projects
from pipeline.store.connection import Project
from pipeline.validation import Name, fold
from workers import dispatch

routes = Routes("projects")
STATUSES: dict[str, Literal["running", "paused", "archived"]] = {
    "start": "running",
    "pause": "paused",
    "archive": "archived",
}


def _optional(name: str) -> Any:
    field = ProjectSpec.model_fields[name]
    return field.rebuild_annotation(), None


#: Any of the fields that can change. Those left out stay.
Settings: Any = create_model("Settings", __base__=Strict, **{n: _optional(n) for n in EDITABLE})


class Budget(Strict):
    budget: Amount


class Invite(Strict):
    invite: str = Field(max_length=200)


class NewLabels(Strict):
    labels: list[Label] = Field(min_length=1, max_length=MAX_LABELS)


class LabelChoice(Strict):
    label: Name


class LabelChange(LabelChoice):
    name: Name | None = None
    description: Prose | None = None
    keywords: list[Name] | None = None


class WhatIf(Strict):
    budget: Amount | None = None
    pay_per_answer: Amount | None = None


@routes.post("/projects", shapes.Project)
def create_project(body: ProjectSpec) -> Report:
    """Create a project."""
    key = request.headers.get("Idempotency-Key", "")
    return overview.project(projects.create(services().store, body, key))


@routes.get("/projects", shapes.Projects)
def list_projects() -> Report:
    """Every project, newest first."""
    return {"projects": [overview.project(p) for p in projects.newest_first(services().store)]}


@routes.get("/projects/<project_id>", shapes.Project)
def get_project(project: Project) -> Report:
    """A project's fields, money, counts and warnings."""
    return overview.project(project)


@routes.post("/projects/<project_id>/<any(start, pause, archive):action>", shapes.Project)
def control(project: Project, action: str) -> Report:
    """Start, pause or archive a project."""
    projects.set_status(project, STATUSES[action])
    return changed(project)


@routes.post("/projects/<project_id>/budget", shapes.Project)
def set_budget(project: Project, body: Budget) -> Report:
    """Set the total budget."""
    projects.set_budget(project, body.budget)
    return changed(project)


@routes.post("/projects/<project_id>/settings", shapes.Project)
def edit_settings(project: Project, body: Settings) -> Report:
    """Change the fields that are sent."""

    def change(spec: ProjectSpec) -> ProjectSpec:
        fields = {name: getattr(body, name) for name in body.model_fields_set}
        if spec.panel and not fields.get("panel", True) and overview.has_shifts(project):
            raise ConflictError("Participants have had shifts, so the panel must stay.")
        return spec.changed(**fields)

    projects.edit(project, change)
    return changed(project)


@routes.post("/projects/<project_id>/invite", shapes.Project)
def renew_invite(project: Project, body: Invite) -> Report:
    """Revoke this invite, and make another. Workers who have joined stay."""
    projects.renew_invite(project, body.invite)
    return changed(project)


@routes.get("/projects/<project_id>/forecast", shapes.Forecast)
def forecast(project: Project, query: WhatIf) -> Report:
    """What the rest of the budget buys."""
    return money.forecast(project, query.budget, query.pay_per_answer)


@routes.get("/projects/<project_id>/spending", shapes.Spending)
def spending(project: Project) -> Report:
    """Spend over time, and estimated quality against spend."""
    return money.spending(project)


@routes.post("/projects/<project_id>/labels", shapes.Project)
def add_labels(project: Project, body: NewLabels) -> Report:
    """Add labels."""

    def change(spec: ProjectSpec) -> ProjectSpec:
        return spec.changed(labels=spec.labels + [n for n in body.labels if n not in spec.labels])

    projects.edit(project, change)
    return changed(project)


@routes.post("/projects/<project_id>/labels/edit", shapes.Project)
def edit_label(project: Project, body: LabelChange) -> Report:
    """Rename a label, or change its description or keywords. Its answers stay."""

    def change(spec: ProjectSpec) -> ProjectSpec:
        # A repeated request finds the label under its new name.
        renamed = (
            fold(body.label) not in map(fold, spec.label_names) and body.name in spec.label_names
        )
        labels = [label.model_dump() for label in spec.labels]
        number = spec.label_number(body.name if renamed and body.name else body.label)
        labels[number] |= body.model_dump(exclude={"label"}, exclude_none=True)
        return spec.changed(labels=labels)

    projects.edit(project, change)
    return changed(project)


@routes.post("/projects/<project_id>/labels/<any(stop, resume):action>", shapes.Project)
def control_label(project: Project, action: str, body: LabelChoice) -> Report:
    """Buy no more answers for a label, or go on."""
    label = require_default(project, "Stopping a label").label_number(body.label)
    projects.set_label_state(project, label, "stopped" if action == "stop" else "resumed")
    return changed(project)


def require_default(project: Project, what: str) -> ProjectSpec:
    if not (spec := projects.spec_of(project)).weighs:
        raise ConflictError(f"{what} needs the default strategy, not {spec.strategy}.")
    return spec


def changed(project: Project) -> Report:
    dispatch.send_due(services().celery, project)
    return overview.project(project)
