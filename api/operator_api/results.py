"""Exports, model versions, and labelling new files."""

from typing import Literal

from flask import Response
from pydantic import Field

from api import shapes, tables
from api.operator_api.pay import Raw
from api.operator_api.projects import LabelChoice, changed
from api.reports import overview
from api.reports.overview import Report
from api.routes import Routes, Upload, download
from pipeline.data import exports, studio
from pipeline.data.spreadsheets import csv_blocks
from pipeline.project import ImportOptions
from pipeline.store import models, projects, results, revisions
from pipeline.store.connection import Project

routes = Routes("results")
LABEL_TYPES = tuple(mimetype for mimetype, _ in exports.FORMATS.values())
#: A request labels at most this many parts, since it holds a web thread while it does.
MAX_PREDICTED = 20_000


class Predicting(ImportOptions):
    format: Literal["csv", "jsonl", "parquet", "json"] = "jsonl"


class Rollback(LabelChoice):
    version: int = Field(ge=1, le=10**12, strict=True)


@routes.get(
    "/projects/<project_id>/export/labels.<any(csv, jsonl, parquet, json):form>", LABEL_TYPES
)
def export_labels(project: Project, form: str, query: Raw) -> Response:
    """Every example's labels. JSON is Label Studio's tasks."""
    labelled, (mimetype, write) = results.labelled(project), exports.FORMATS[form]
    blocks = exports.as_csv(labelled, query.raw) if form == "csv" else write(labelled)
    return download(blocks, f"labels.{form}", mimetype)


@routes.get("/projects/<project_id>/export/<any(answers, ledger):name>.csv", ("text/csv",))
def export_table(project: Project, name: str, query: Raw) -> Response:
    """Every answer, or every payment."""
    header, rows = tables.EXPORTS[name]
    return download(
        csv_blocks(header.split(","), rows(project), query.raw), f"{name}.csv", "text/csv"
    )


@routes.get("/projects/<project_id>/export/label-studio.xml", ("application/xml",))
def export_config(project: Project) -> Response:
    """The Label Studio config that goes with labels.json."""
    collection = revisions.latest(project)
    config = studio.config(
        projects.spec_of(project).label_names, collection.medium if collection else "text"
    )
    return download(config, "label-studio.xml", "application/xml")


@routes.get("/projects/<project_id>/export/model.npz", ("application/octet-stream",))
def export_model(project: Project) -> Response:
    """The model, for `partwise.load_model` and `partwise predict`."""
    return download(results.labeller(project).to_bytes(), "model.npz", "application/octet-stream")


@routes.post("/projects/<project_id>/predict", LABEL_TYPES)
def predict(project: Project, query: Predicting, upload: Upload) -> Response:
    """Label a file with the models. Nothing is stored."""
    labeller, (mimetype, write) = results.labeller(project), exports.FORMATS[query.format]
    examples = labeller.read_upload(upload.read(), query, project.store.settings, MAX_PREDICTED)
    return download(write(labeller.label(examples)), f"predictions.{query.format}", mimetype)


@routes.get("/projects/<project_id>/models", shapes.Models)
def list_models(project: Project) -> Report:
    """The versions that are kept of each label's model."""
    return {"labels": overview.versions(project)}


@routes.post("/projects/<project_id>/models/rollback", shapes.Project)
def roll_back(project: Project, body: Rollback) -> Report:
    """Publish an old version again, and pin it."""
    models.roll_back(project, projects.spec_of(project).label_number(body.label), body.version)
    return changed(project)


@routes.post("/projects/<project_id>/models/unpin", shapes.Project)
def unpin(project: Project, body: LabelChoice) -> Report:
    """Let a label train again."""
    models.unpin(project, projects.spec_of(project).label_number(body.label))
    return changed(project)
