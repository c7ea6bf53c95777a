"""Shifts and payout batches."""

from flask import Response, request

from api import shapes, tables
from api.reports import people
from api.reports.overview import Report
from api.routes import Routes, download
from pipeline.data.spreadsheets import csv_blocks
from pipeline.project import Strict
from pipeline.store import payouts
from pipeline.store.connection import Project

routes = Routes("pay")


class Raw(Strict):
    #: Leave text that a spreadsheet would run as it is.
    raw: bool = False


@routes.get("/projects/<project_id>/shifts", shapes.Shifts)
def list_shifts(project: Project) -> Report:
    """Panel participants' shifts, newest first."""
    return {"shifts": people.shifts(project)}


@routes.get("/projects/<project_id>/payouts", shapes.Payouts)
def list_payouts(project: Project) -> Report:
    """The batches, oldest first."""
    return {"payouts": [people.payout(project, batch) for batch in payouts.batches(project)]}


@routes.post("/projects/<project_id>/payouts", shapes.Payout)
def create_payout(project: Project) -> Report:
    """Close a batch over all that is in none yet."""
    return people.payout(
        project, payouts.close(project, request.headers.get("Idempotency-Key", ""))
    )


@routes.get(
    "/projects/<project_id>/payouts/<int:batch>/<any(workers, prolific):form>.csv", ("text/csv",)
)
def export_payout(project: Project, batch: int, form: str, query: Raw) -> Response:
    """A batch with a row a worker, or as Prolific's bulk bonus."""
    found = payouts.find(project, batch)
    if form == "prolific":
        return download(tables.bonuses(project, found), f"bonus-{batch}.csv", "text/csv")
    blocks = csv_blocks(("batch", *payouts.Line._fields), tables.payout(project, found), query.raw)
    return download(blocks, f"payout-{batch}.csv", "text/csv")
