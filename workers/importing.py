"""The import job: read the upload, make features, and add the examples in one step."""

import hashlib
import json
from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.arrays import Floats
from pipeline.data import growth
from pipeline.data.batches import Batch, model_for, read_batch
from pipeline.data.embedding import Embedder
from pipeline.data.media.images import Picture
from pipeline.data.media.sounds import Recording
from pipeline.data.records import Notes
from pipeline.errors import InputError
from pipeline.project import ImportOptions
from pipeline.store import duties, jobs, projects, revisions, status
from pipeline.store.connection import Project

#: Embeddings are saved in chunks of this many parts, so a restarted job goes on where it was.
CHUNK = 512
#: A file that keeps killing its process must not be tried for ever.
MAX_ATTEMPTS = 4
#: The job's progress when reading ends, when embedding or the reading of media does, and at saving.
READ, EMBEDDED, SAVING = 0.05, 0.9, 0.97


def import_next(project: Project, attempt: int) -> None:
    job = jobs.oldest_unfinished(project)
    if job is None:
        return
    if attempt > MAX_ATTEMPTS:
        cause = duties.last_error(project, "import") or status.KILLED
        jobs.fail(project, job, f"The import stopped {MAX_ATTEMPTS} times: {cause}.")
        return
    try:
        _run(project, job)
    except InputError as error:
        jobs.fail(project, job, str(error))


def _run(project: Project, job: jobs.Job) -> None:
    spec, settings = projects.spec_of(project), project.store.settings
    jobs.report(project, job, "reading", 0)
    revision = revisions.current(project)
    base = revisions.load(project, revision) if revision else None
    batch = Batch([], base.splitter if base else spec.splitter, Notes(), None)
    if job.options["filename"]:
        options, keep = ImportOptions.model_validate(job.options), _Keeper(project, job)
        batch = read_batch(jobs.read_upload(project, job), options, spec, base, settings, keep)
    parts = sum(len(example.contents) for example in batch.examples)
    added = {"examples": len(batch.examples), "parts": parts, "notes": batch.notes.lines()}
    refit = base and not job.options["filename"] and base.labels != spec.labels
    grown = None
    if kind := batch.kind or (base.kind if base and refit else None):
        jobs.report(
            project, job, "making features", READ if kind in growth.TEXT_KINDS else EMBEDDED
        )
        model = model_for(kind, base, settings)
        embed = partial(_embed, project, job, model)
        recipe = growth.Recipe(kind, model, embed, spec.labels, spec.weighs, batch.splitter)
        grown = growth.grow(base, batch.examples, recipe)
        jobs.report(project, job, "saving", SAVING)
    jobs.finish(project, job, added, revision, grown)


@dataclass
class _Keeper:
    """Stores the copies that workers get, and reports progress as it does."""

    project: Project
    job: jobs.Job
    kept: int = 0

    def __call__(self, medium: Picture | Recording, files: int) -> str:
        if self.kept % max(files // 100, 1) == 0:
            jobs.report(self.project, self.job, "reading", EMBEDDED * min(self.kept / files, 1))
        self.kept += 1
        return jobs.keep_media(self.project, self.job, medium.copy(), medium.suffix)


def _embed(project: Project, job: jobs.Job, model: str, texts: list[str]) -> Floats:
    embedder, blobs, found = Embedder(model), project.store.blobs, np.empty((0, 0), np.float32)
    for start in range(0, len(texts), CHUNK):
        if len(texts) > CHUNK:
            jobs.report(project, job, "embedding", READ + (EMBEDDED - READ) * start / len(texts))
        chunk = texts[start : start + CHUNK]
        name = f"{job.upload}/{hashlib.sha256(json.dumps([model, chunk]).encode()).hexdigest()}.npy"
        try:
            rows = np.array(blobs.map_array(name))
        except FileNotFoundError:
            blobs.write_array(name, rows := embedder(chunk))
        if not start:
            found = np.empty((len(texts), rows.shape[1]), np.float32)
        found[start : start + CHUNK] = rows
    return found
