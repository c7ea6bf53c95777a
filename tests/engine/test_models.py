import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import average_precision_score
from sklearn.svm import SVC

from pipeline import kernel
from pipeline.bags import Bags, Layout
from pipeline.models import reduced, svm, tuning
from pipeline.models.label import LabelModel, train_label
from pipeline.models.misvm import fit_misvm, impute
from pipeline.models.predictor import probabilities
from pipeline.models.scores import Scores
from pipeline.store.blobs import pack, unpack
from tests.support import bags_of, clusters, knowledge_of


@pytest.fixture(scope="module")
def data():
    bags, truth = bags_of(clusters(80), "ab")
    return bags, truth[:, 0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kind", [kernel.Kernel, kernel.RememberedKernel])
def test_the_stored_svm_decides_as_scikit_learn_does(data, form, kind, monkeypatch):
    monkeypatch.setattr(kernel, "SCORING_CELLS", 500)
    (bags, truth), rows = data, np.arange(10, 200, 2)
    space, targets = kind(form(bags.parts)), truth * np.isin(np.arange(len(truth)), rows)
    model = svm.fit_svm(space, targets, svm.Params(3, 0.1))
    svc = SVC(C=3, gamma=0.1, class_weight="balanced").fit(bags.parts[rows], truth[rows])
    assert model.decide(space) == pytest.approx(svc.decision_function(bags.parts), abs=0.01)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_large_training_set_gets_a_reduced_svm_that_ranks_as_well(form, monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3000, 4)).astype(np.float32)
    truth = np.sum(points[:, :2] ** 2, axis=1) > 3.5
    targets = np.int8(np.where(truth ^ (rng.random(3000) < 0.05), 1, -1) * (np.arange(3000) < 1500))
    space, params = kernel.Kernel(form(points)), svm.Params(10, 0.125)
    exact = svm.fit_svm(space, targets, params)
    monkeypatch.setattr(svm, "MAX_EXACT_ROWS", 1000)
    monkeypatch.setattr(reduced, "SUPPORT_EACH", 50)
    small = svm.fit_svm(space, targets, params)
    before, after = (
        average_precision_score(truth[1500:], m.decide(space)[1500:]) for m in (exact, small)
    )
    assert (len(small.support), after > before - 0.01 > 0.9) == (100, True)


@given(st.integers(0, 1000))
def test_retraining_from_an_earlier_model_gives_the_model_of_a_fresh_fit(seed):
    rng = np.random.default_rng(seed)
    space, params = kernel.Kernel(rng.normal(size=(120, 2))), svm.Params(10, 0.5)
    after = np.int8(np.where(space.features[:, 0] + rng.normal(0, 0.3, 120) > 0.5, 1, -1))
    before = np.int8(after * rng.choice([1, 0, -1], 120, p=[0.6, 0.35, 0.05]))
    warm = svm.fit_svm(space, after, params, svm.fit_svm(space, before, params))
    assert warm.decide(space) == pytest.approx(
        svm.fit_svm(space, after, params).decide(space), abs=0.05
    )


def test_an_answer_beyond_the_margin_needs_no_retraining():
    space, params = kernel.Kernel(np.float32([[0], [1], [1.3], [0.6]])), svm.Params(100, 0.1)
    model = svm.fit_svm(space, np.int8([1, -1, 0, 0]), params)
    assert svm.fit_svm(space, np.int8([1, -1, -1, 0]), params, model) is model
    assert 3 in svm.fit_svm(space, np.int8([1, -1, -1, -1]), params, model).support


def test_imputing_keeps_verdicts_follows_signs_and_leaves_each_example_a_positive():
    scores = np.array([-5, 2, 0.3, -1, 9, -0.7, -0.2, -3])
    verdicts = np.int8([1, -1, 0, 0, -1, 0, 0, 0])
    owner = np.array([0, 0, 0, 0, 1, 1, 1, 1])
    assert impute(scores, verdicts, owner).tolist() == [1, -1, 1, -1, -1, -1, 1, -1]


@given(st.lists(st.tuples(st.floats(-3, 3), st.integers(-1, 1), st.integers(0, 3)), min_size=1))
def test_imputing_always_satisfies_the_constraints(parts):
    scores, verdicts, owner = map(np.array, zip(*parts, strict=True))
    targets = impute(scores, verdicts, owner)
    assert (targets[verdicts != 0] == verdicts[verdicts != 0]).all()
    assert set(owner[targets == 1]) == set(owner[verdicts != -1])


def test_misvm_finds_the_positive_parts_from_example_labels_alone(data):
    bags, truth = data
    examples = bags.layout.highest(truth)
    parts = np.int8(np.minimum(examples[bags.layout.owner], 0))
    params = svm.Params(1, 0.05)
    naive = svm.fit_svm(bags.part_kernel, examples[bags.layout.owner], params)
    model = fit_misvm(bags, parts, examples, params)
    assert np.array_equal(np.sign(model.decide(bags.part_kernel)), truth)
    # Calling every part of a positive example positive leaves the classes hopelessly mixed.
    assert len(model.support) < len(naive.support) / 3


def test_misvm_learns_from_the_unanswered_parts_of_a_positive_example():
    points = np.float32([[0], [0.6], [3], [9]])
    bags = Bags(Layout(np.array([0, 2, 3, 4])), points, points[:3])
    model = fit_misvm(bags, np.int8([1, 0, -1, 0]), np.int8([1, -1, 0]), svm.Params(100, 0.1))
    assert sorted(model.support) == [1, 2]  # Part 1 was imputed; part 3's example is unknown.


def stripes(count):
    """Stripes much finer than the default kernel."""
    points = np.random.default_rng(0).uniform(-3, 3, size=(count, 1))
    return kernel.Kernel(points), np.int8(np.where(np.sin(5 * points[:, 0]) > 0, 1, -1))


def test_cross_validation_picks_a_kernel_that_fits():
    points, verdicts = stripes(200)
    chosen = tuning.choose_params(points, verdicts, None, seed=0)
    assert chosen == (100, pytest.approx(4 * points.base_gamma), 200)


def test_scarce_data_gets_the_defaults():
    points, verdicts = stripes(15)
    assert tuning.choose_params(points, verdicts, None, 0) == (10, points.base_gamma, 0)


def test_tuning_waits_for_the_data_to_grow():
    points, verdicts = stripes(200)
    assert tuning.choose_params(points, verdicts, svm.Params(7, 7, 150), 0).c == 7
    assert tuning.choose_params(points, verdicts, svm.Params(7, 7, 100), 0).tuned_on == 200


@pytest.mark.parametrize(
    ("first_parts", "has"),
    [
        ([], (False, False)),
        ([-1] * 9, (False, False)),
        ([1], (False, False)),
        ([-1, 1], (False, True)),
        ([1, 0, 0, -1, -1, -1], (True, True)),
    ],
)
def test_each_model_exists_once_it_has_both_classes(data, first_parts, has):
    bags, parts = data[0], np.zeros_like(data[1])
    parts[: len(first_parts)] = first_parts
    model = train_label(bags, parts, bags.layout.highest(parts), LabelModel(), 0)
    assert tuple(scores is not None for scores in model.score(bags)[:2]) == has


def test_a_model_survives_storage_as_plain_arrays(data):
    bags, truth = data
    model = train_label(bags, truth, bags.layout.highest(truth), LabelModel(), 0)
    stored = LabelModel.from_arrays(unpack(pack(model.to_arrays())))
    assert stored.part.params == model.part.params
    assert all(map(np.array_equal, stored.score(bags), model.score(bags)))


def test_the_combined_predictor_uses_the_best_part_not_ruled_out():
    knowledge = knowledge_of([2, 1, 1], [[-1], [0], [1], [-1]])
    scores = [Scores(np.array([0.5, -9, 9]), np.array([8, -1.5, -9, 9]))]
    assert probabilities(knowledge, scores)[:, 0] == pytest.approx([1 / (1 + np.e), 1, 0])
    assert probabilities(knowledge, scores, combined=False)[0, 0] == pytest.approx(0.731, abs=1e-3)


def test_without_a_model_the_probability_is_the_smoothed_rate():
    knowledge = knowledge_of([1] * 5, [[-1]] * 4 + [[0]])
    assert probabilities(knowledge, [Scores()])[-1, 0] == 1 / 8
