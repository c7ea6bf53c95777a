"""Sending the messages that start background work."""

import logging

from celery import Celery
from kombu.exceptions import OperationalError

from pipeline.store import duties, status
from pipeline.store.connection import Project, StoreError
from workers.app import DUTY_TASK, QUEUES

log = logging.getLogger(__name__)
#: The sweep keeps sending what is due, so without this a queue that is behind would only grow.
EXPIRY_SECONDS = 60


def send(celery: Celery, project: Project, duty: str) -> None:
    """Never fails the caller, whose work is already stored: the sweep sends what this could not."""
    step = duty.partition(":")[0]
    queue = step if step in QUEUES else "train"
    try:
        celery.send_task(DUTY_TASK, (project.id, duty), queue=queue, expires=EXPIRY_SECONDS)
    except (OperationalError, StoreError, OSError) as error:
        log.warning("Could not queue %s for %s: %s", duty, project.id, error)


def send_due(celery: Celery, project: Project) -> None:
    for duty in status.read(project).due():
        if duties.announce(project, duty):
            send(celery, project, duty)
