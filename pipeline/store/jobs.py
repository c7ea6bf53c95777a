"""Import jobs: an upload in blob storage, and a report in Redis."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from pipeline.data.collection import Collection
from pipeline.errors import InputError, NotFoundError
from pipeline.project import ImportOptions
from pipeline.store import revisions
from pipeline.store.connection import Project, Store

COPY_BYTES = 1 << 20


@dataclass(frozen=True)
class Job:
    id: str
    #: The folder of the uploaded file and of work in progress, removed when the job ends.
    upload: str
    options: dict[str, Any]
    state: str = "queued"
    stage: str = "waiting"
    progress: float = 0
    error: str | None = None
    #: What it added.
    examples: int = 0
    parts: int = 0
    notes: list[str] = field(default_factory=list)
    created: int = 0

    @classmethod
    def parse(cls, stored: str) -> "Job":
        fields = json.loads(stored)
        return cls(**{**fields, "notes": list(fields["notes"])})  # Lua writes [] as {}.


def submit(project: Project, options: ImportOptions, content: IO[bytes], size: int) -> str:
    """The job's id derives from the file and the options, so a repeat finds the same job."""
    digest = hashlib.sha256(options.model_dump_json().encode())
    upload = project.blob(f"uploads/{secrets.token_hex(8)}")

    def copy(file: IO[bytes]) -> None:
        while block := content.read(COPY_BYTES):
            digest.update(block)
            file.write(block)
        if file.tell() != size:
            raise InputError("The upload was cut short. Send the file again.")

    project.store.blobs.write(f"{upload}/file", copy)
    job = Job(
        f"{project.id}-{digest.hexdigest()[:16]}", upload, options.model_dump(exclude_none=True)
    )
    if project.run("submit_import", job.id, json.dumps(asdict(job))) != upload:
        project.store.blobs.remove(upload)
    return job.id


def for_labels(project: Project) -> Job:
    """A job with no file, which fits the collection to the labels as they are now."""
    name = secrets.token_hex(8)
    return Job(f"{project.id}-{name}", project.blob(f"uploads/{name}"), {"filename": ""})


def find(store: Store, job_id: str) -> Job:
    try:
        project = store.project(job_id.partition("-")[0])
        stored = store.redis.hget(project.key("jobs"), job_id)
    except NotFoundError:
        stored = None
    if not stored:
        raise NotFoundError(f"There is no job {job_id[:60]!r}.")
    return Job.parse(stored)


def newest_first(project: Project) -> list[Job]:
    jobs = map(Job.parse, project.redis.hvals(project.key("jobs")))
    return sorted(jobs, key=lambda job: -job.created)


def oldest_unfinished(project: Project) -> Job | None:
    job_id = project.redis.lindex(project.key("imports"), 0)
    return find(project.store, job_id) if job_id else None


def read_upload(project: Project, job: Job) -> bytes:
    return project.store.blobs.read(f"{job.upload}/file")


def keep_media(project: Project, job: Job, content: bytes, suffix: str) -> str:
    """Store a file for workers, and return its name. It goes if the job fails."""
    name = f"{_media_folder(job)}/{hashlib.sha256(content).hexdigest()[:32]}{suffix}"
    project.store.blobs.write_bytes(project.blob(f"media/{name}"), content)
    return name


def media_path(project: Project, name: str) -> Path:
    return project.store.blobs.path(project.blob(f"media/{name}"))


def _media_folder(job: Job) -> str:
    return job.upload.rpartition("/")[2]


def report(project: Project, job: Job, stage: str, progress: float) -> None:
    _update(project, job, {"state": "running", "stage": stage, "progress": round(progress, 3)})


def fail(project: Project, job: Job, error: str) -> None:
    if _update(project, job, {"state": "failed", "stage": "failed", "error": error}):
        project.store.blobs.remove(project.blob(f"media/{_media_folder(job)}"))
    project.store.blobs.remove(job.upload)


def finish(
    project: Project, job: Job, added: dict[str, Any], base: str | None, grown: Collection | None
) -> None:
    """End the job, and in the same step put `grown` in the place of the revision `base`."""
    fields = {"state": "done", "stage": "done", "progress": 1, **added}
    if grown is None:
        _update(project, job, fields)
    else:
        retired, revision = revisions.previous(project), revisions.save(project, grown)
        sizes = grown.layout.n_examples, grown.layout.n_parts
        if not _update(project, job, fields, base or "", revision, *sizes):
            revisions.remove(project, revision)
            return
        if retired:
            revisions.remove(project, retired)
    project.store.blobs.remove(job.upload)


def _update(project: Project, job: Job, fields: dict[str, Any], *revision: object) -> bool:
    return bool(project.run("update_import", job.id, json.dumps(fields), *revision))
