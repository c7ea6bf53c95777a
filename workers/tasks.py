"""The two Celery tasks: run one duty, and sweep every project for duties that are due."""

import logging
import time

from celery import Celery

from pipeline.store import duties, projects, status, verdicts
from pipeline.store.connection import Project, Store
from workers import aggregation, dispatch, graph_learning, importing, planning, training
from workers.app import DUTY_TASK, SWEEP_TASK

log = logging.getLogger(__name__)

#: Answers gather for a moment, and then for longer the more have come: a batch has a fixed cost,
#: which a busy crowd should meet about once a second.
GATHER_SECONDS, SECONDS_AN_EVENT, MAX_GATHER_SECONDS = 0.03, 0.005, 1.5
LOOK_SECONDS = 0.2


def register(celery: Celery, store: Store) -> None:
    @celery.task(name=DUTY_TASK)
    def duty(project_id: str, name: str) -> None:
        project = store.project(project_id)
        if name == "aggregate":
            _gather(project)
        perform(project, name)
        dispatch.send_due(celery, project)

    @celery.task(name=SWEEP_TASK)
    def sweep() -> None:
        for project in projects.newest_first(store):
            verdicts.tidy(project)
            dispatch.send_due(celery, project)
        duties.mark_swept(store)


def _gather(project: Project) -> None:
    """The next plan is sent for after the batch, so a queue that runs low ends the wait."""
    time.sleep(GATHER_SECONDS)
    until = time.monotonic() + min(SECONDS_AN_EVENT * verdicts.backlog(project), MAX_GATHER_SECONDS)
    while (left := until - time.monotonic()) > 0 and not status.read(project).running_low:
        time.sleep(min(left, LOOK_SECONDS))


def perform(project: Project, duty: str) -> None:
    """Run a duty under its lock. A failure is recorded, and the sweep tries again."""
    with duties.claim(project, duty) as attempt:
        if not attempt:
            return
        began, about = time.monotonic(), {"project": project.id, "duty": duty}
        try:
            match duty.split(":"):
                case ["import"]:
                    importing.import_next(project, attempt)
                case ["aggregate"]:
                    aggregation.aggregate(project)
                case ["plan"]:
                    planning.plan(project)
                case ["train", label]:
                    training.train(project, int(label))
                case ["graph", chunk]:
                    graph_learning.build_chunk(project, int(chunk))
                case ["infer"]:
                    graph_learning.infer(project)
        except Exception as error:
            log.exception("A step failed", extra=about)
            duties.failed(project, duty, attempt, f"{type(error).__name__}: {error}")
        else:
            duties.succeeded(project, duty)
            log.debug("A step ended", extra=about | {"seconds": round(time.monotonic() - began, 3)})
