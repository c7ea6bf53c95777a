"""Retraining one label."""

from pipeline.models.ensemble import Ensemble, train_ensemble
from pipeline.models.label import LabelModel, train_label
from pipeline.store import models, projects, snapshots, status
from pipeline.store.connection import Project


def train(project: Project, label: int) -> None:
    if label not in status.read(project).stale_labels():
        return  # A message that waits long is sent again, so this one may be a copy.
    spec = projects.spec_of(project)
    # The default strategy also learns from what is known of the other labels.
    snapshot, column = snapshots.take(project, None if spec.weighs else label), label * spec.weighs
    if snapshot is None or snapshot.position <= snapshot.trainings[column].position:
        return
    collection, knowledge = snapshot.collection, snapshot.knowledge
    previous = snapshot.previous_arrays(column)
    model: Ensemble | LabelModel
    if spec.weighs:
        start = Ensemble.from_arrays(previous)
        model, scores = train_ensemble(collection.view, knowledge, label, start)
    else:
        known = knowledge.parts[:, column], knowledge.examples[:, column]
        model = train_label(collection.bags, *known, LabelModel.from_arrays(previous), spec.seed)
        scores = model.score(collection.bags)
    models.publish(project, label, snapshot.training_of(column), model.to_arrays(), scores)
