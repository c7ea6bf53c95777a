"""Workers' standing, and the audit."""

from pydantic import Field

from api import shapes
from api.operator_api.projects import changed, require_default
from api.reports import money, people
from api.reports.overview import Report
from api.routes import Routes
from pipeline.crowd.money import format_micros
from pipeline.errors import ConflictError
from pipeline.project import Strict
from pipeline.store import crowd, projects, status
from pipeline.store.connection import Project
from pipeline.validation import Name

routes = Routes("crowd")
MAX_AUDIT = 10_000_000


class WorkerChoice(Strict):
    worker: Name


class AuditSize(Strict):
    answers: int | None = Field(default=None, ge=1, le=MAX_AUDIT)


class AuditOrder(Strict):
    total_answers: int = Field(ge=0, le=MAX_AUDIT, strict=True)


@routes.get("/projects/<project_id>/workers", shapes.Workers)
def list_workers(project: Project) -> Report:
    """Each worker's skill, speed, pay and standing."""
    return {"workers": people.workers(project)}


@routes.post("/projects/<project_id>/workers/<any(ban, reinstate, revoke):action>", shapes.Project)
def judge_worker(project: Project, action: str, body: WorkerChoice) -> Report:
    """Ban or reinstate a worker, or revoke their token."""
    if action == "revoke":
        crowd.revoke(project, body.worker)
    else:
        crowd.set_standing(project, body.worker, "banned" if action == "ban" else "reinstated")
    return changed(project)


@routes.get("/projects/<project_id>/audit", shapes.Audit)
def audit(project: Project, query: AuditSize) -> Report:
    """The audit's findings, and the price of more answers."""
    require_default(project, "An audit")
    return money.audit(project, query.answers)


@routes.post("/projects/<project_id>/audit", shapes.Project)
def buy_audit(project: Project, body: AuditOrder) -> Report:
    """Buy the audit that a quote offered."""
    require_default(project, "An audit")
    now = status.read(project)
    price = money.price_of_answers(project, body.total_answers - now.count("audit_answers"))
    if price > now.remaining:
        raise ConflictError(
            f"This audit costs {format_micros(price)}, and {format_micros(now.remaining)} is "
            "left. Raise the budget, or buy a smaller one."
        )
    projects.set_audit_answers(project, body.total_answers)
    return changed(project)
