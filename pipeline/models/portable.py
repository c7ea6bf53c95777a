"""A project's models, cut down to what scoring new examples takes.

Trained models name their support by row in the collection. Here they carry those rows, the
anchors, with them: features only, and no text, id or answer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from pipeline.arrays import Features, Floats, Ints
from pipeline.bags import Bags, Layout
from pipeline.data.collection import Collection, part_arrays, part_features
from pipeline.fitted import Fitted
from pipeline.kernel import rbf
from pipeline.knowledge import Knowledge
from pipeline.models import process
from pipeline.models.beliefs import Beliefs
from pipeline.models.ensemble import Ensemble, adjusted
from pipeline.models.label import LabelModel
from pipeline.models.outcome import Outcome
from pipeline.models.scores import Scores
from pipeline.models.svm import Svm
from pipeline.project import ProjectSpec
from pipeline.view import View

Arrays = Mapping[str, NDArray[Any]]
#: The graph learner has no model for an example outside its graph. Such an example gets the mean
#: of so many neighbours, from among at most so many examples.
NEIGHBOURS, MAX_NODES = 10, 20_000


def extract(
    spec: ProjectSpec, collection: Collection, trained: Sequence[Arrays], chances: Floats
) -> dict[str, NDArray[Any]]:
    """`trained` has each label's arrays, and `chances` are those of the export."""
    bags = collection.bags
    if spec.rules.learner == "graph":
        some = np.random.default_rng(0).permutation(len(chances))[:MAX_NODES]
        return {
            "nodes": normalize(bags.examples[some]),
            "chances": chances[some].astype(np.float32),
        }

    def rows(*names: str) -> Ints:
        found = [each[name] for each in trained for name in names if name in each]
        return np.unique(np.concatenate([[0], *found])).astype(int)

    parts, examples = rows("part_support", "fit_basis"), rows("example_support")
    arrays = {"examples": bags.examples[examples], "fallback": np.median(chances, axis=0)}
    if spec.weighs:
        view, alone = collection.view, np.arange(len(parts) + 1)
        owners = view.examples[view.layout.owner[parts]]
        features = view.parts[parts], owners, view.words[parts], view.hints[parts]
        arrays |= View(Layout(alone), *features, alone[:-1]).to_arrays()
    else:
        arrays |= part_arrays(bags.parts[parts])
    for label, stored in enumerate(trained):
        own = {name: values for name, values in stored.items() if not name.startswith("site_")}
        if spec.weighs and stored:
            model = Ensemble.from_arrays(stored)
            prior = process.Prior.of(collection.view, label, spec.quorum, chances, model.fitted)
            own["explained"] = process.explained(prior, model.sites, stored["fit_basis"])
        for name, kept in (
            ("part_support", parts),
            ("fit_basis", parts),
            ("example_support", examples),
        ):
            own |= {name: np.searchsorted(kept, own[name])} if name in own else {}
        arrays |= {f"label{label}.{name}": values for name, values in own.items()}
    return arrays


def predict(spec: ProjectSpec, arrays: Arrays, new: Collection) -> Outcome:
    layout, labels = new.layout, range(len(spec.labels))
    nothing = (np.zeros((n, len(labels)), np.int8) for n in (layout.n_parts, layout.n_examples))
    knowledge = replace(Knowledge.from_given(layout, *nothing), quorum=spec.quorum)
    if spec.rules.learner == "graph":
        likeness = normalize(new.bags.examples) @ arrays["nodes"].T
        chances = arrays["chances"][np.argsort(-likeness)[:, :NEIGHBOURS]].mean(axis=1)
        blank = Outcome.of_scores(knowledge, [Scores()] * len(labels), False)
        return blank._replace(chances=chances, values=chances > 0.5)
    own = [section(arrays, f"label{label}.") for label in labels]
    if spec.weighs:
        anchors = View.from_arrays(Layout(np.arange(len(arrays["view_parts"]) + 1)), arrays)
        both, known = (
            _stacked(anchors, new.view),
            Bags(anchors.layout, anchors.parts, arrays["examples"]),
        )
        scores = [_ensemble(spec, own[label], label, known, both, new.view) for label in labels]
        beliefs = Beliefs(replace(knowledge, copies=new.view.twins), scores, Fitted(arrays))
        return Outcome.of_beliefs(beliefs)
    known = Bags(layout, part_features(arrays), arrays["examples"])
    scores = [_svms(each, known, new.bags) for each in own]
    outcome = Outcome.of_scores(knowledge, scores, spec.predictor != "example-svm")
    chances = np.where([bool(each) for each in own], outcome.chances, arrays["fallback"])
    return outcome._replace(chances=chances, values=chances.round(6) > 0.5)


def section(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def _svms(arrays: Arrays, known: Bags, new: Bags) -> Scores:
    def decide(svm: Svm | None, anchors: Features, rows: Features) -> Floats | None:
        if svm is None:
            return None
        return rbf(rows, anchors[svm.support], svm.params.gamma) @ svm.weights + svm.bias

    model = LabelModel.from_arrays(arrays)
    return Scores(
        decide(model.example, known.examples, new.examples),
        decide(model.part, known.parts, new.parts),
    )


def _ensemble(
    spec: ProjectSpec, arrays: Arrays, label: int, known: Bags, both: View, new: View
) -> Scores:
    if not arrays:
        return Scores()
    fitted, layout = Fitted(arrays), new.layout
    rows = np.arange(len(known.parts), len(both.parts))
    said = np.zeros(layout.n_parts), np.zeros(layout.n_examples, dtype=bool)
    prior = process.Prior.of(both, label, spec.quorum, said[0], fitted)
    mean, variance = prior.mean[rows], prior.variance[rows]
    if len(basis := arrays["fit_basis"]):
        between = prior.covariance(basis, rows)
        mean = mean + arrays["fit_weights"] @ between
        variance = variance - np.sum(arrays["explained"] @ between * between, axis=0)
    odds = process.log_odds(mean, np.maximum(variance, process.JITTER))[0]
    return Scores(
        *adjusted(odds, _svms(arrays, known, new.bags), layout, spec.quorum, said, fitted)
    )


def _stacked(first: View, second: View) -> View:
    layout = Layout(np.cumsum([0, *first.layout.sizes, *second.layout.sizes]))
    parts, examples, hints = (
        np.vstack([getattr(first, name), getattr(second, name)])
        for name in ("parts", "examples", "hints")
    )
    words = sparse.vstack([first.words, second.words], "csr")
    return View(layout, parts, examples, words, hints, np.arange(layout.n_parts))
