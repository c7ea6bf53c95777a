"""The default strategy's models and choices, against cases worked out another way."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit, ndtr

from pipeline.bags import Layout
from pipeline.data import views
from pipeline.evaluation.crowds import CROWDS
from pipeline.models.beliefs import Beliefs
from pipeline.models.process import Prior, Sites, fit_process
from pipeline.models.scores import Scores
from pipeline.project import Label
from pipeline.quorum import ANY_PART, Quorum
from pipeline.strategies import STRATEGIES, Situation
from tests.support import clusters, knowledge_of, simulation

DEFAULT = STRATEGIES["default"]


def situation_of(sizes, chances, verdicts=None, **options):
    knowledge = knowledge_of(sizes, np.zeros((len(chances), 1)) if verdicts is None else verdicts)
    return Situation(None, knowledge, [Scores(parts=logit(chances))], 0, **options)


@given(st.lists(st.floats(0.01, 0.99), min_size=1, max_size=5), st.integers(1, 6))
def test_a_quorums_chance_is_the_sum_over_every_outcome(chances, needed):
    outcomes = np.array(list(product([False, True], repeat=len(chances))))
    likelihood = np.where(outcomes, chances, 1 - np.array(chances)).prod(axis=1)
    found, _ = Quorum(needed).chances(Layout(np.array([0, len(chances)])), np.array(chances))
    assert found == pytest.approx([likelihood[outcomes.sum(axis=1) >= needed].sum()], abs=1e-9)


def test_a_share_of_the_parts_rounds_up():
    assert Quorum(2, 0.3).needed(np.array([1, 10, 11])).tolist() == [2, 3, 4]


def test_the_process_agrees_with_sampling_from_its_prior():
    rng, layout = np.random.default_rng(0), Layout(np.arange(0, 41, 4))
    view = views.of_numbers(layout, rng.normal(size=(40, 3)), 1, np.arange(40))
    evidence = np.zeros(40)
    evidence[[0, 5, 9, 22]] = 3, -2, 1.5, -20
    prior = Prior.of(view, 0, ANY_PART, evidence)
    mean, variance = fit_process(prior, evidence, Sites.none()).marginals()

    every = np.arange(40)
    covariance = prior.covariance(every, every).astype(float) + 1e-4 * np.eye(40)
    chances = ndtr(rng.multivariate_normal(prior.mean, covariance, 100_000, tol=1e-3))
    weights = (1 + chances * np.expm1(evidence)).prod(axis=1)
    sampled = np.average(chances, axis=0, weights=weights)
    error = abs(ndtr(mean / np.sqrt(1 + variance)) - sampled)[evidence == 0]
    learnt = abs(chances.mean(axis=0) - sampled)[evidence == 0]
    assert error.mean() < min(0.02, learnt.mean() / 4)


def test_a_labels_name_and_keywords_point_at_its_parts():
    texts = ["The soup was cold.", "A noisy street.", "Loud music all night.", "A soft bed."]
    labels = [Label(name="NOISY#ROOM", keywords=["loud"]), Label(name="x", description="the soup")]
    view = views.of_text(Layout(np.arange(5)), texts, labels, np.arange(4), None)
    assert set(np.argsort(-view.hints[:, 0])[:2]) == {1, 2}
    assert view.hints[:, 1].argmax() == 0


def test_it_asks_where_the_example_is_in_doubt_and_not_where_only_the_part_is():
    situation = situation_of([2, 2, 2], [0.5, 0.99, 0.3, 0.01, 0.001, 0.001])
    assert DEFAULT.select(situation, 1)[0].part == 2


def test_a_long_part_must_teach_more_for_its_price():
    parts = [
        DEFAULT.select(situation_of([1, 1], [0.5, 0.3], part_prices=np.array(prices)), 1)[0].part
        for prices in ([1, 1], [2, 1])
    ]
    assert parts == [0, 1]


def test_a_settled_example_is_not_walked_further():
    situation = situation_of([3, 1], [0.5, 0.5, 0.5, 0.01], [[1], [0], [0], [0]])
    assert [question.part for question in DEFAULT.select(situation, 9)] == [3]


@pytest.mark.parametrize(("asked", "label"), [(28, 0), (100, 1)])
def test_an_unpromising_label_gets_its_share_only_after_the_first_questions(asked, label):
    verdicts = np.zeros((150, 2))
    verdicts[:asked, 0] = 1
    scores = [Scores(parts=logit(np.full(150, chance))) for chance in (0.5, 0.002)]
    situation = Situation(None, knowledge_of([1] * 150, verdicts), scores, 0)
    assert DEFAULT.select(situation, 1)[0].label == label


def test_a_copy_within_an_example_is_no_second_chance():
    situation = situation_of([2, 2], [0.5] * 4)
    knowledge = replace(situation.knowledge, copies=np.array([0, 0, 2, 3]))
    assert Beliefs(knowledge, situation.scores).by_parts(0)[0] == pytest.approx([0.5, 0.75])


def test_labels_that_never_share_a_part_are_found_to_exclude_each_other():
    apart = np.tile(2 * np.eye(3) - 1, (20, 1))
    together = np.random.default_rng(0).choice([-1, 1], (60, 3))
    rivalries = [knowledge_of([1] * 60, parts).rivalry for parts in (apart, together)]
    assert rivalries[0] < -2
    assert rivalries[1] == 0


@pytest.mark.parametrize("crowd", ["mixed", "careless"])
def test_with_a_noisy_crowd_it_beats_cmal_and_is_calibrated(crowd):
    runs = [
        simulation(name, clusters(150), "ab", [500], crowd=CROWDS[crowd], batch=50)
        for name in ("default", "cmal")
    ]
    ours, theirs = (next(run.run()) for run in runs)
    assert ours.spent == 500
    assert ours.map > max(0.95, theirs.map)
    chances = runs[0].situation().beliefs.examples
    assert chances.mean() == pytest.approx(runs[0].split.truth.mean(), abs=0.06)
