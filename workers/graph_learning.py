"""Training for the semantic-gap strategies: build the graph in chunks, then infer all labels."""

from typing import Any

from pipeline.bags import graph_chunks
from pipeline.data.collection import Collection
from pipeline.data.features import graph_features
from pipeline.models import graph
from pipeline.models.graph_learner import GraphModel, train_graph
from pipeline.store import graphs, models, revisions, snapshots
from pipeline.store.connection import Project
from pipeline.strategies.semantic_gap import SemanticGap


def build_chunk(project: Project, chunk: int) -> None:
    if revision := revisions.current(project):
        nodes = _nodes(revisions.load(project, revision))
        graphs.save_chunk(project, revision, chunk, graph.build_chunk(nodes, chunk))


def weights(snapshot: snapshots.Snapshot) -> Any:
    """The graph's matrix, or None until every chunk is built."""
    count = graph_chunks(snapshot.collection.layout.n_examples)
    chunks = graphs.load_chunks(snapshot.project, snapshot.revision, count)
    return graph.assemble(chunks) if chunks else None


def infer(project: Project) -> None:
    if (snapshot := snapshots.take(project)) is None or (matrix := weights(snapshot)) is None:
        return
    spec = snapshot.spec
    assert isinstance(spec.rules, SemanticGap)
    model, scores = train_graph(
        graph.Graph(_nodes(snapshot.collection), matrix),
        snapshot.knowledge,
        spec.rules.correlated,
        GraphModel.from_arrays(snapshot.previous_arrays(0)),
        spec.seed,
    )
    for label, each in enumerate(scores):
        arrays = model.to_arrays() if model else {}
        models.publish(project, label, snapshot.training_of(label, each.gap), arrays, each)


def _nodes(collection: Collection) -> Any:
    return graph_features(collection.bags.examples, collection.arrays.get("raw"))
