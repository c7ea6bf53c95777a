"""What is wrong with a project now, and what to do about it."""

from collections.abc import Iterator

from api import shapes
from pipeline.project import ProjectSpec
from pipeline.store import duties
from pipeline.store.connection import Project
from pipeline.store.status import Status
from workers.app import QUEUES

STEPS = {
    "aggregate": "answers aren't turned into verdicts",
    "plan": "no new questions are chosen",
    "train": "the models don't learn",
    "import": "imports wait",
}


def of(project: Project, spec: ProjectSpec, now: Status) -> list[shapes.Warning]:
    return [{"kind": kind, "message": message} for kind, message in _found(project, spec, now)]


def _found(project: Project, spec: ProjectSpec, now: Status) -> Iterator[tuple[str, str]]:
    if idle := duties.unserved(project.store, QUEUES):
        effects = "; ".join(STEPS[queue] for queue in idle)
        yield (
            "celery",
            f"No Celery worker serves {', '.join(idle)}: {effects}. "
            "Answers are still stored and paid. Start `partwise celery`.",
        )
    elif not duties.sweeps_run(project.store):
        yield (
            "scheduler",
            "Celery's scheduler isn't running, so dropped work isn't taken up again. "
            "Start `partwise beat`.",
        )
    if error := training_error(spec, now):
        yield "training", error
    if now.state["status"] != "running":
        return
    if now.finished == "complete" and now.open:
        yield (
            "workers",
            f"Questions still short of answers: {now.open:,}. "
            "Everyone here has had them, so they need new workers.",
        )
    elif now.present > now.leases and not (now.queued or now.open or now.finished):
        cause = (
            "The next questions depend on answers that are still out."
            if now.count("plan_exhausted")
            else "Planning is behind the crowd."
        )
        yield "queue", f"The queue is dry, and workers are waiting. {cause}"
    if (away := now.count("turned_away")) and now.remaining < now.count("least_shift"):
        yield (
            "turned_away",
            f"Participants who arrived when the budget covered no shift: {away:,}. "
            "They got a code, and their reward isn't in this budget. "
            "Close the study, or top up.",
        )


def training_error(spec: ProjectSpec, now: Status) -> str | None:
    for duty, cause in sorted(now.failures().items()):
        step, _, label = duty.partition(":")
        subject = f" for {spec.label_names[int(label)]!r}" if step == "train" else ""
        return f"The {step} step keeps failing{subject}: {cause}. See the Celery log."
    return None
