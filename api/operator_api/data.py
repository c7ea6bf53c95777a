"""Previewing and importing files, and the media that they hold."""

from flask import Response

from api import questions, shapes
from api.context import services
from api.reports import overview
from api.reports.overview import Report
from api.routes import Routes, Upload
from pipeline.crowd.money import format_micros
from pipeline.data.preview import preview
from pipeline.data.readers import check_name
from pipeline.project import ImportOptions
from pipeline.store import jobs, projects, revisions
from pipeline.store.connection import Project
from workers import dispatch

routes = Routes("data")


@routes.post("/projects/<project_id>/preview", shapes.Preview)
def preview_file(project: Project, query: ImportOptions, upload: Upload) -> Report:
    """What importing this file would do. Nothing is stored."""
    spec, base = projects.spec_of(project), revisions.latest(project)
    found = preview(upload.read(), query, spec, base, project.store.settings)
    questions = found.parts * len(spec.labels) - found.known
    report = vars(found) | {
        "notes": found.notes.lines(),
        "format": found.notes.format,
        "columns": found.notes.columns,
        "cost_of_everything": format_micros(questions * spec.tariff.of_part(found.length)),
    }
    del report["length"]
    return report


@routes.post("/projects/<project_id>/examples", shapes.JobId)
def import_examples(project: Project, query: ImportOptions, upload: Upload) -> Report:
    """Start a job that imports this file."""
    check_name(query.filename)
    job = jobs.submit(project, query, *upload)
    dispatch.send_due(services().celery, project)
    return {"job": job}


@routes.get("/projects/<project_id>/jobs", shapes.Jobs)
def list_jobs(project: Project) -> Report:
    """The project's imports, newest first."""
    return {"jobs": [overview.job(job) for job in jobs.newest_first(project)]}


@routes.get("/jobs/<job_id>", shapes.Job)
def get_job(job_id: str) -> Report:
    """An import's progress, or what came of it."""
    return overview.job(jobs.find(services().store, job_id))


@routes.get(
    f"/projects/<project_id>/media/<int:example>/<int:part>/{questions.MEDIA}",
    questions.MEDIA_TYPES,
)
def media(project: Project, example: int, part: int, medium: str) -> Response:
    """A part's image or clip, at the address that a question gives."""
    return questions.media(project, revisions.latest(project), example, part, medium)
