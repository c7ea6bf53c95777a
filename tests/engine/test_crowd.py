"""Aggregation by skill, the evidence that it gives, and screening."""

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from partwise.cli import main
from pipeline.arrays import NO, UNKNOWN, YES
from pipeline.bags import Question
from pipeline.crowd.ballots import BallotBox
from pipeline.crowd.evidence import Overlap, weigh
from pipeline.crowd.screening import review
from pipeline.crowd.skills import PLAINLY_NO, Skills, Votes, estimate
from tests.support import rows

CLEAN = "task,worker,label\n007,a,1\n007,b,1\n007,c,0\nnée,a,0\nnée,b,0\n"


def everyone_answers(rates, truth, hard=0.0, seed=0):
    """`rates` has each worker's chance of "yes" when the truth is no, and when it is yes."""
    rng = np.random.default_rng(seed)
    chances = np.array(rates).T[truth.astype(int)]
    chances[rng.random(len(truth)) < hard] = 0.5
    question, worker = np.indices(chances.shape).reshape(2, -1)
    return Votes(question, worker, (rng.random(chances.shape) < chances).ravel())


def box_of(votes):
    box = BallotBox()
    for question, worker, yes in zip(*votes, strict=True):
        box.vote(Question(question, question, 0), str(worker), YES if yes else NO, 0.0, "first")
    return box


def aggregate(tmp_path, content):
    (path := tmp_path / "answers.csv").write_bytes(content)
    return CliRunner().invoke(main, ["aggregate", str(path)])


def test_it_finds_each_workers_sensitivity_and_specificity_and_beats_the_majority():
    truth = np.arange(3000) % 3 == 0
    rates = [(0.05, 0.95), (0.05, 0.6), (0.3, 0.95), (0.1, 0.9), (0.5, 0.5), (0.5, 0.5), (0, 0)]
    votes = everyone_answers(rates, truth)
    skills, _, probability = estimate(votes, len(truth))
    assert np.column_stack([1 - skills.specificity, skills.sensitivity]) == pytest.approx(
        np.array(rates), abs=0.06
    )
    majority = votes.counts(len(truth))[1] > len(rates) / 2
    assert np.mean((probability > 0.5) != truth) < np.mean(majority != truth) / 2


def test_questions_that_are_hard_for_everyone_leave_it_calibrated():
    truth = np.arange(4000) % 4 == 0
    votes = everyone_answers([(0.05, 0.95)] * 7, truth, hard=0.2)
    skills, _, probability = estimate(votes, len(truth))
    assert skills.hard == pytest.approx(0.2, abs=0.04)
    sure = np.maximum(probability, 1 - probability)
    assert sure.mean() == pytest.approx(np.mean((probability > 0.5) == truth), abs=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_of_newcomers_is_measured_as_a_whole(seed):
    rng, truth = np.random.default_rng(seed), np.arange(2000) % 3 == 0
    question = np.append(np.arange(2000), np.arange(300))
    yes = truth[question] == (rng.random(len(question)) < 0.82)
    hints = np.log(0.5) + 0.5 * (truth - 0.5) + rng.normal(0, 0.5**0.5, 2000)
    votes = Votes(question, np.arange(len(question)) % 1150, yes)
    skills, _, probability = estimate(votes, len(truth), hints)
    assert skills.typical[PLAINLY_NO] == pytest.approx(0.18, abs=0.07)
    assert probability.mean() == pytest.approx(1 / 3, abs=0.1)


def test_the_weight_of_one_answer_is_its_likelihood_ratio():
    skills = Skills(np.array([[0.2, 0.8, 0.5]]), np.array([0.1, 0.9, 0.5]), hard=0.25)
    evidence = weigh(box_of(([0, 1], [0, 0], [True, False])).ballots(), skills, Overlap())
    ratio = (0.75 * 0.8 + 0.25 * 0.5) / (0.75 * 0.2 + 0.25 * 0.5)
    assert evidence.weight == pytest.approx([np.log(ratio), -np.log(ratio)])


@pytest.mark.parametrize(
    ("words", "overlap", "verdict"),
    [
        ([False], Overlap(), NO),
        ([True], Overlap(), UNKNOWN),
        ([True, True], Overlap(), YES),
        ([True], Overlap(1), YES),
        ([True, False], Overlap(2, adaptive=False), NO),
        ([False, False], Overlap(3, adaptive=False), UNKNOWN),
    ],
)
def test_a_yes_needs_more_evidence_than_a_no(words, overlap, verdict):
    box = box_of(([0] * len(words), range(len(words)), words))
    assert weigh(box.ballots(), Skills.unchecked(), overlap).verdicts.tolist() == [verdict]


@pytest.mark.parametrize("seed", range(3))
def test_screening_stops_the_careless_and_no_one_else(seed):
    honest = [(0.08, 0.92)] * 4 + [(0.22, 0.78)] * 3
    votes = everyone_answers(
        [*honest, (0.5, 0.5), (0, 0), (1, 1)], np.arange(200) % 3 == 0, 0.1, seed
    )
    assert review(box_of(votes).ballots()).careless.tolist() == [False] * 7 + [True] * 3


def test_always_saying_no_is_fine_where_the_label_never_occurs():
    votes = everyone_answers([(0, 1)] * 3, np.zeros(3000, dtype=bool))
    assert not review(box_of(votes).ballots()).careless.any()


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.booleans()), max_size=30))
def test_any_ballots_give_finite_weights_and_probabilities(said):
    ballots = box_of(list(zip(*said, strict=True)) or [(), (), ()]).ballots()
    found = review(ballots)
    assert np.isfinite(weigh(ballots, found.skills, Overlap()).weight).all()
    assert ((found.gold_rates > 0) & (found.gold_rates < 1)).all()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        f"Answers\n\n{CLEAN.replace('task,', ' Task ,')}\n,,\n007,a,0\n".encode(),
        CLEAN.replace(",1", ",TRUE").replace(",0", ",0.0").encode(),
    ],
)
def test_aggregate_reads_a_table_as_people_save_it(tmp_path, content):
    printed = aggregate(tmp_path, content).stdout
    assert [(row["task"], row["label"]) for row in rows(printed)] == [("007", "1"), ("née", "0")]
    assert printed == aggregate(tmp_path, CLEAN.encode()).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "t,a,2\n", "line 7: `label` is '2'"),
        (CLEAN + "t,,1\n", "line 7: `worker` is empty"),
        ("task,label\n1,1\n", "no column called 'worker'"),
        ("task,worker,label\n", "no answers"),
    ],
)
def test_aggregate_names_what_is_wrong(tmp_path, text, cause):
    result = aggregate(tmp_path, text.encode())
    assert (result.exit_code, cause in result.stderr) == (1, True)


def test_aggregate_keeps_a_formula_from_running(tmp_path):
    assert "'=1+1,1," in aggregate(tmp_path, b"task,worker,label\n=1+1,a,1\n").stdout
