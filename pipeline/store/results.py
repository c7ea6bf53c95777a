"""A project's labels and its model, as they stand."""

from functools import lru_cache

from pipeline.data.exports import Labelled
from pipeline.errors import ConflictError
from pipeline.labeller import Labeller
from pipeline.models import portable
from pipeline.models.beliefs import Beliefs
from pipeline.models.outcome import Outcome
from pipeline.store import models, projects, revisions, snapshots
from pipeline.store.connection import Project
from pipeline.store.snapshots import Snapshot


def labelled(project: Project) -> Labelled | None:
    """None before the first import."""
    return _labelled(project, _mark(project))


def labeller(project: Project) -> Labeller:
    return _labeller(project, _mark(project))


def _mark(project: Project) -> tuple[str | None, ...]:
    """It changes whenever the results may have."""
    fields = "aggregated", "models", "collection", "spec_version"
    return tuple(project.redis.hmget(project.key("state"), fields))


@lru_cache(maxsize=1)
def _labelled(project: Project, mark: object) -> Labelled | None:
    if (snapshot := snapshots.take(project)) is None:
        return None
    spec = projects.spec_of(project)
    return Labelled(spec, snapshot.collection, _outcome(snapshot)[0].padded(len(spec.labels)))


@lru_cache(maxsize=1)
def _labeller(project: Project, mark: object) -> Labeller:
    snapshot = snapshots.take(project)
    if snapshot is None or not any(each.blob for each in snapshot.trainings):
        raise ConflictError("The project has no model yet. It needs examples, and some answers.")
    if any(each.blob and each.collection != snapshot.revision for each in snapshot.trainings):
        raise ConflictError("The models are catching up with an import. Try again shortly.")
    spec, collection, (outcome, beliefs) = snapshot.spec, snapshot.collection, _outcome(snapshot)
    trained = [models.load_arrays(project, *each) for each in enumerate(snapshot.trainings)]
    arrays = portable.extract(spec, collection, trained, outcome.chances)
    arrays |= beliefs.fitted.to_arrays()
    fitted = revisions.fitted(project, snapshot.revision)
    arrays |= {f"features.{name}": values for name, values in fitted.items()}
    width = collection.arrays["raw"].shape[1] if "raw" in collection.arrays else None
    return Labeller(spec, collection.splitter, collection.kind, collection.model, width, arrays)


def _outcome(snapshot: Snapshot) -> tuple[Outcome, Beliefs]:
    beliefs = Beliefs(snapshot.knowledge, snapshot.scores())
    if snapshot.spec.weighs:
        return Outcome.of_beliefs(beliefs), beliefs
    combined = snapshot.spec.predictor != "example-svm"
    return Outcome.of_scores(beliefs.knowledge, beliefs.scores, combined), beliefs
