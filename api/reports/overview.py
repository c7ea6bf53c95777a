"""A project, its jobs and its models."""

from dataclasses import asdict
from typing import Any, get_args
from urllib.parse import quote

from flask import url_for

from api.reports import warnings
from api.tables import timestamp
from pipeline.audit.intervals import Quality
from pipeline.crowd.ballots import Purpose
from pipeline.crowd.money import format_micros, to_micros
from pipeline.project import Panel, ProjectSpec
from pipeline.store import jobs, models, plans, projects, status
from pipeline.store.connection import Project

Report = dict[str, Any]
PURPOSES = (*get_args(Purpose), "shift", "fee")
COUNTS = ("workers", "on_shift", "leases", "queued", "open", "set_aside", "reports")


def project(handle: Project) -> Report:
    now = status.read(handle)
    spec, link = (
        projects.spec_of(handle),
        url_for("public.work", invite=now.state["invite"], _external=True),
    )
    money = {name: now.count(name) for name in ("budget", "spent", "reserved")}
    money |= {"remaining": now.remaining, "unbatched": now.count("spent") - now.count("paid")}
    money["pay_per_answer"], money["pay_per_1000_characters"] = spec.tariff
    money["min_hourly_pay"] = to_micros(spec.min_hourly_pay)
    outlook = dict(enumerate(plans.outlook(handle)))
    return {
        **spec.model_dump(mode="json"),
        **{name: format_micros(micros) for name, micros in money.items()},
        **{name: now.count(name) for name in ("examples", "parts", "answers", "skips", "gold")},
        **{name: getattr(now, name) for name in COUNTS},
        "spent_on": {p: format_micros(int(now.purposes.get(p, 0))) for p in PURPOSES},
        "screening": spec.screens,
        "weighs_answers": spec.weighs,
        "id": handle.id,
        "kind": spec.rules.kind,
        "learner": "graph" if spec.rules.learner == "graph" else "svm",
        "status": now.state["status"],
        "finished": now.finished,
        "created": timestamp(now.count("created")),
        "invite": now.state["invite"],
        "worker_url": link,
        "panel_url": spec.panel and _panel_link(link, spec.panel),
        "labels": [_label(spec, now, n, outlook.get(n, {})) for n in range(len(spec.labels))],
        "workers_present": now.present,
        "models_current": now.models_current,
        "training_error": warnings.training_error(spec, now),
        "warnings": warnings.of(handle, spec, now),
    }


def has_shifts(handle: Project) -> bool:
    return status.read(handle).count("shifts") > 0


def _panel_link(link: str, panel: Panel) -> str:
    """With Prolific's placeholders, which it fills in for each participant."""
    names = panel.participant_parameter, panel.study_parameter, panel.session_parameter
    return link + "?" + "&".join(name + "={{%" + name + "%}}" for name in map(quote, names))


def _label(spec: ProjectSpec, now: status.Status, label: int, ahead: Report) -> Report:
    training, said = now.training(label), now.state.get(f"label:{label}")
    checklists = int(now.label_spent.get("all", 0)) // len(spec.labels)
    return {
        **spec.labels[label].model_dump(),
        "answers": sum(int(now.label_answers.get(field, 0)) for field in (str(label), "all")),
        "spent": format_micros(int(now.label_spent.get(str(label), 0)) + checklists),
        "positives": training.positives,
        "negatives": training.negatives,
        "gap": training.gap,
        "model_version": training.version,
        "pinned": _pinned(now, label),
        "answers_per_fix": ahead.get("answers_per_fix"),
        "stop_advised": ahead.get("stop_advised", False),
        "stopped": {"stopped": "operator", "resumed": None}[said] if said else ahead.get("stopped"),
        "audit": ahead.get("audit") or Quality(0).report(),
    }


def _pinned(now: status.Status, label: int) -> int | None:
    training = now.training(label)
    return training.copy_of if training.is_pinned(now.state.get("collection")) else None


def job(found: jobs.Job) -> Report:
    report = asdict(found) | {"filename": found.options["filename"]}
    del report["upload"], report["options"]
    return report | {"created": timestamp(found.created)}


def versions(handle: Project) -> list[Report]:
    """For each label, newest first."""
    now = status.read(handle)

    def version(each: models.Training) -> Report:
        counts = {n: getattr(each, n) for n in ("version", "answers", "positives", "negatives")}
        restorable = bool(each.blob) and each.collection == now.state.get("collection")
        return counts | {
            "time": timestamp(each.time),
            "copy_of": each.copy_of or None,
            "restorable": restorable,
        }

    return [
        {
            "label": name,
            "pinned": _pinned(now, label),
            "versions": [version(each) for each in reversed(models.versions(handle, label))],
        }
        for label, name in enumerate(projects.spec_of(handle).label_names)
    ]
