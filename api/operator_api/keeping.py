"""Backing a project up, restoring it, and rebuilding what derives from its events."""

import shutil
import tempfile

from flask import Response, send_file

from api import shapes
from api.context import services
from api.operator_api.projects import changed
from api.reports.overview import Report
from api.routes import Routes, Upload
from pipeline.store import backups, verdicts
from pipeline.store.connection import Project

routes = Routes("keeping")


@routes.get("/projects/<project_id>/backup.zip", ("application/zip",))
def back_up(project: Project) -> Response:
    """The whole project, as it is at one instant."""
    file = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    backups.write(project, file)
    size, _ = file.tell(), file.seek(0)
    response = send_file(
        file, "application/zip", as_attachment=True, download_name=f"{project.id}.zip"
    )
    response.content_length, response.headers["Cache-Control"] = size, "no-store"
    return response


@routes.post("/restore", shapes.Project)
def restore(upload: Upload) -> Report:
    """Add the project that a backup holds."""
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(upload.stream, file)
        return changed(backups.restore(services().store, file))


@routes.post("/projects/<project_id>/rebuild", shapes.Project)
def rebuild(project: Project) -> Report:
    """Make the verdicts, skills and models again from the events. Wait for `models_current`."""
    verdicts.ask_for_rebuild(project)
    return changed(project)
