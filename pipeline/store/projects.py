"""Creating, finding, editing and controlling projects."""

import hashlib
import json
import secrets
from collections.abc import Callable
from dataclasses import asdict
from decimal import Decimal
from itertools import chain
from typing import Literal

from pipeline.crowd.money import to_micros
from pipeline.errors import ConflictError, NotFoundError
from pipeline.project import ProjectSpec
from pipeline.store import jobs, keys
from pipeline.store.connection import Project, Store

#: The newest spec that this process has read of each project, after its version.
_specs: dict[Project, tuple[int, ProjectSpec]] = {}


def create(store: Store, spec: ProjectSpec, idempotency_key: str = "") -> Project:
    digest = hashlib.sha256(spec.model_dump_json(exclude_unset=True).encode()).hexdigest()
    spec = spec.changed(lease_seconds=spec.lease_seconds or store.settings.lease_seconds)
    new = store.project(f"p{secrets.token_hex(6)}")
    created = new.run(
        "create",
        *(new.id, secrets.token_hex(16), idempotency_key, digest, spec.model_dump_json()),
        *("status", "draft", "epoch", 0, "salt", secrets.token_hex()),
        *("budget", to_micros(spec.budget), *_for_scripts(spec)),
        more_keys=(keys.PROJECTS, keys.INVITES, keys.REQUESTS),
    )
    return store.project(created)


def edit(project: Project, change: Callable[[ProjectSpec], ProjectSpec]) -> None:
    """`change` is called again if another edit gets in first."""
    while True:
        version, before = _read(project)
        after = change(before)
        if after.lease_seconds is None:
            after = after.changed(lease_seconds=project.store.settings.lease_seconds)
        added = len(after.labels) > len(before.labels)
        began = project.redis.exists(project.key("tasks"))
        if added and began and after.rules.kind == "checklist":
            raise ConflictError("Labels can't be added once workers have had the checklist.")
        refit = added or (after.weighs and after.labels != before.labels)
        job = json.dumps(asdict(jobs.for_labels(project))) if refit else ""
        if project.run("edit", version, after.model_dump_json(), job, *_for_scripts(after)):
            return


def _for_scripts(spec: ProjectSpec) -> list[object]:
    """Names and values for the state, so that no request has to parse the spec."""
    numbers = {
        "learner": spec.rules.learner,
        "price": spec.tariff.fixed,
        "lease_ms": (spec.lease_seconds or 0) * 1000,
        "run_length": spec.run,
        "panel_only": int(bool(spec.panel and not spec.panel.open_link)),
        **spec.model_dump(include={"qualification", "pass_mark", "audit_share", "max_skips"}),
    }
    if panel := spec.panel:
        numbers |= {
            "shift_reward": to_micros(panel.reward),
            "shift_answers": panel.answers,
            "shift_fee": to_micros(panel.fee_percent / 100),
            "shift_ms": panel.abandon_minutes * 60_000,
            "shifts_each": panel.shifts_each,
            "least_shift": panel.cost(spec.tariff.fixed, 1),
        }
    return list(chain(*numbers.items()))


def find(store: Store, project_id: str) -> Project:
    project = store.project(project_id)
    spec_of(project, 0)
    return project


def find_by_invite(store: Store, invite: str) -> Project:
    if not (project_id := store.redis.hget(keys.INVITES, invite)):
        raise NotFoundError("This invite is not valid. Ask the operator for the link again.")
    return store.project(project_id)


def renew_invite(project: Project, old: str) -> None:
    """Nothing happens unless `old` is the invite in force."""
    project.run("renew_invite", old, secrets.token_hex(16), more_keys=(keys.INVITES,))


def newest_first(store: Store) -> list[Project]:
    return [store.project(name) for name in store.redis.zrevrange(keys.PROJECTS, 0, -1)]


def spec_of(project: Project, version: int | None = None) -> ProjectSpec:
    """The newest, or any from `version` on, which seldom needs Redis.

    Its budget is the one that it was created with. The budget in force is in the status.
    """
    if version is None:
        version = int(project.redis.hget(project.key("state"), "spec_version") or 0)
    known = _specs.get(project)
    return (known if known and known[0] >= version else _read(project))[1]


def _read(project: Project) -> tuple[int, ProjectSpec]:
    with project.redis.pipeline() as pipe:
        pipe.hget(project.key("state"), "spec_version").get(project.key("spec"))
        version, spec = pipe.execute()
    if not spec:
        raise NotFoundError(f"There is no project {project.id!r}.")
    _specs[project] = found = int(version or 0), ProjectSpec.model_validate_json(spec)
    return found


def set_status(project: Project, status: Literal["running", "paused", "archived"]) -> None:
    project.run("control", "status", status)


def set_budget(project: Project, budget: Decimal) -> None:
    project.run("control", "budget", to_micros(budget))


def set_audit_answers(project: Project, total: int) -> None:
    """All that the operator has bought on demand. They are paid from the project's budget."""
    project.run("control", "audit_answers", total)


def set_label_state(project: Project, label: int, state: Literal["stopped", "resumed"]) -> None:
    """A label that the operator has resumed is not stopped automatically."""
    project.run("control", f"label:{label}", state)
