"""`/metrics` for Prometheus. Every figure comes from Redis, so any web node gives the same."""

from collections.abc import Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from api import auth
from api.context import services
from pipeline.store import duties, plans, projects, status
from pipeline.store.connection import Project, Store
from workers.app import QUEUES

blueprint = Blueprint("metrics", __name__)
#: Gauges all: an undo can take an answer and its pay back.
ABOUT = {
    "budget": "The budget, in the project's currency",
    "spent": "Spent, by purpose",
    "reserved": "Held for leases and shifts",
    "answers": "Paid answers",
    "label_spent": "Spent on answers, by label",
    "estimated_f1": "Estimated macro-F1, with the bounds of its 90% interval",
    "workers_present": "Workers who hold a task or wait for one",
    "leases": "Tasks that workers hold",
    "queued_questions": "Planned questions",
    "unaggregated_events": "Events that verdicts don't reflect yet",
    "stale_labels": "Labels whose model is behind their verdicts",
    "failing_steps": "Background steps that keep failing",
    "queue_served": "1 if a Celery worker takes from the queue",
    "scheduler_running": "1 if sweeps run",
}
Sample = tuple[str, dict[str, str], float]


class Figures(Collector):
    def __init__(self, store: Store) -> None:
        self.store = store

    def collect(self) -> Iterator[Metric]:
        families = {n: GaugeMetricFamily(f"partwise_{n}", about) for n, about in ABOUT.items()}
        for name, labels, value in _samples(self.store):
            families[name].add_sample(f"partwise_{name}", labels, value)
        yield from families.values()


def _samples(store: Store) -> Iterator[Sample]:
    idle = duties.unserved(store, QUEUES)
    yield from (("queue_served", {"queue": queue}, queue not in idle) for queue in QUEUES)
    yield "scheduler_running", {}, duties.sweeps_run(store)
    for project in projects.newest_first(store):
        if (now := status.read(project)).state["status"] != "archived":
            spec = projects.spec_of(project)
            own = {"project": project.id, "name": spec.name, "currency": spec.currency}
            for name, labels, value in _of_project(project, now, spec.label_names):
                yield name, own | labels, value


def _of_project(project: Project, now: status.Status, names: list[str]) -> Iterator[Sample]:
    plain = {
        "budget": now.count("budget") / 1e6,
        "reserved": now.count("reserved") / 1e6,
        "answers": now.count("answers"),
        "workers_present": now.present,
        "leases": now.leases,
        "queued_questions": now.queued,
        "unaggregated_events": now.count("events") - now.count("aggregated"),
        "stale_labels": len(now.stale_labels()),
        "failing_steps": len(now.failures()),
    }
    yield from ((name, {}, value) for name, value in plain.items())
    for purpose, amount in ({"first": "0"} | now.purposes).items():
        yield "spent", {"purpose": purpose}, int(amount) / 1e6
    for label, name in enumerate(names):
        yield "label_spent", {"label": name}, int(now.label_spent.get(str(label), 0)) / 1e6
    for point in plans.progress(project, -1):
        yield from (("estimated_f1", {"bound": n}, point[n]) for n in ("estimate", "low", "high"))


@blueprint.get("/metrics")
def metrics() -> Response:
    store = services().store
    if not ((token := store.settings.metrics_token) and auth.same(auth.bearer_token(), token)):
        auth.require_operator()
    return Response(generate_latest(Figures(store)), content_type=CONTENT_TYPE_LATEST)
