"""Each worker's sensitivity and specificity, and each question's truth, estimated together.

A question is of one of three kinds: plainly no, plainly yes, or hard for everyone. A worker says
"yes" to each kind at a rate of their own, which has a Beta prior around the crowd's. Answers to a
hard question say nothing of its truth, so workers who err together don't make a verdict sure.
Expectation maximisation finds the rates, the crowd's means and the share of each kind.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from pipeline.arrays import YES, Floats, Ints, Mask, Verdicts

PLAINLY_NO, PLAINLY_YES, HARD = range(3)
#: How often a crowd that nobody has checked says "yes" to each kind.
UNCHECKED = np.array([0.1, 0.9, 0.5])
#: What that is worth, in workers. A hard question's mean stays a coin toss.
UNCHECKED_WORKERS = np.array([2, 2, 1e9])
#: What the crowd's rate is worth as a prior for one worker's, in answers.
CROWD_ANSWERS = np.array([6, 6, 10])
#: The share of hard questions to start from, and what that is worth in questions.
HARD_SHARE, HARD_QUESTIONS = 0.1, 5
#: A worker with no more answers than this has each judged by their other answers alone.
FEW_ANSWERS = 12
MAX_ROUNDS = 30
#: Where most questions have one answer, each round moves the estimates only a little.
MAX_SPARSE_ROUNDS = 150
#: It ends sooner once no chance moves by this much in a round.
TOLERANCE = 2e-4


class Votes(NamedTuple):
    """An entry an answer. Questions and workers are numbered from 0."""

    question: Ints
    worker: Ints
    yes: Mask

    def where(self, kept: Mask) -> "Votes":
        return Votes(self.question[kept], self.worker[kept], self.yes[kept])

    def counts(self, questions: int) -> tuple[Ints, Ints]:
        """Each question's answers, and how many of them are "yes"."""
        every, yes = self.question, self.question[self.yes]
        return np.bincount(every, minlength=questions), np.bincount(yes, minlength=questions)


@dataclass(frozen=True)
class Skills:
    #: Shape (workers, kinds): the chance of a "yes".
    says_yes: Floats
    #: The same for whoever answers next.
    typical: Floats
    hard: float

    @classmethod
    def unchecked(cls) -> "Skills":
        return cls(np.empty((0, 3)), UNCHECKED, HARD_SHARE)

    @property
    def sensitivity(self) -> Floats:
        return self.says_yes[:, PLAINLY_YES]

    @property
    def specificity(self) -> Floats:
        return 1 - self.says_yes[:, PLAINLY_NO]

    def of(self, workers: int) -> Floats:
        """`says_yes`, with those who have joined since taken as typical."""
        joined = np.tile(self.typical, (max(0, workers - len(self.says_yes)), 1))
        return np.vstack([self.says_yes, joined])

    def by_answer(self, votes: Votes) -> Floats:
        """Shape (answers, kinds): the log chance of each answer."""
        rates = self.of(int(votes.worker.max(initial=-1)) + 1)[votes.worker]
        return np.log(np.where(votes.yes[:, None], rates, 1 - rates))

    def by_question(self, votes: Votes, questions: int) -> Floats:
        """Shape (questions, kinds): the log chance of all of a question's answers."""
        columns = self.by_answer(votes).T
        return np.column_stack([np.bincount(votes.question, c, questions) for c in columns])

    def given_truth(self, by_kind: Floats) -> tuple[Floats, Floats]:
        """From log chances by kind: the log chance, and the chance that the question is hard.

        Each has a column for a truth of no, and one for yes.
        """
        hard = np.log(self.hard) + by_kind[:, [HARD]]
        either = np.logaddexp(np.log1p(-self.hard) + by_kind[:, :HARD], hard)
        return either, np.exp(hard - either)


class Estimates(NamedTuple):
    skills: Skills
    #: Each question's log odds of "yes" before its answers, and its chance after them.
    prior: Floats
    probability: Floats


def estimate(
    votes: Votes, questions: int, hints: Floats | None = None, known: Verdicts | None = None
) -> Estimates:
    """`hints` are a model's log odds for each question, and are recalibrated here.

    Where `known` isn't 0 it is the truth.
    """
    workers = int(votes.worker.max(initial=-1)) + 1
    cells = (np.ones(len(votes.yes)), (votes.question, votes.yes * workers + votes.worker))
    table = sparse.csr_matrix(cells, shape=(questions, 2 * workers))
    by_worker, (answers, yeses) = table.T.tocsr(), votes.counts(questions)
    few = votes.where(np.bincount(votes.worker)[votes.worker] <= FEW_ANSWERS)
    truth = (yeses + 0.01) / (answers + 0.02)
    free = answers > 0 if known is None else (answers > 0) & (known == 0)
    prior, line = np.zeros(questions), np.array([0.0, 1.0])
    chance, hard = truth, np.full(questions, HARD_SHARE)
    for _ in range(MAX_ROUNDS if len(votes.yes) > 2 * questions else MAX_SPARSE_ROUNDS):
        kinds = np.column_stack([(1 - truth) * (1 - hard), truth * (1 - hard), hard])
        no, yes = (by_worker @ kinds).reshape(2, workers, 3)
        skills = _skills(no, yes, hard[answers > 0])
        if hints is None:
            plain = kinds[free].sum(axis=0) + 1
            prior[:] = np.log(plain[PLAINLY_YES] / plain[PLAINLY_NO])
        else:
            line = _recalibrate(line, hints[free], (truth + hard * (chance - truth))[free])
            prior = line[0] + line[1] * hints
        if known is not None:
            prior = np.where(known == 0, prior, np.where(known == YES, 30, -30))
        chance = expit(prior)
        fit = table @ np.log(np.vstack([1 - skills.says_yes, skills.says_yes]))
        no, yes, guessed = (fit + _without_own(few, kinds, no + yes, skills.says_yes)).T
        odds = yes - no + prior
        truth, before = expit(odds), truth
        # This is logaddexp, at a third of the cost.
        plain = np.maximum(no, yes + prior) + np.log1p(np.exp(-np.abs(odds)))
        plain += np.log(expit(-prior))
        hard = expit(guessed - plain + np.log(skills.hard / (1 - skills.hard)))
        if np.abs(truth - before).max(initial=0) < TOLERANCE:
            break
    return Estimates(skills, prior, truth + hard * (chance - truth))


def _skills(no: Floats, yes: Floats, hard: Floats) -> Skills:
    """From each worker's expected count of each answer to each kind."""
    # Every worker has at most one say in the crowd's mean, however much they answer.
    say = 1 / (no + yes + CROWD_ANSWERS)
    mean = ((say * yes).sum(axis=0) + UNCHECKED_WORKERS * UNCHECKED) / (
        (say * (no + yes)).sum(axis=0) + UNCHECKED_WORKERS
    )
    share = (hard.sum() + HARD_SHARE * HARD_QUESTIONS) / (len(hard) + HARD_QUESTIONS)
    return Skills((yes + CROWD_ANSWERS * mean) * say, mean, float(share))


def _without_own(votes: Votes, kinds: Floats, counts: Floats, says_yes: Floats) -> Floats:
    """What to add to each question's log chances to leave each of `votes` out of its own rates.

    An answer that shapes the rates that judge it confirms itself. In a crowd of newcomers that
    would drive the estimates far from the truth.
    """
    rates = says_yes[votes.worker]
    rates = np.where(votes.yes[:, None], rates, 1 - rates)
    own = kinds[votes.question] / (counts + CROWD_ANSWERS)[votes.worker]
    change = np.log((1 - own / rates) / (1 - own))
    return np.column_stack([np.bincount(votes.question, c, len(kinds)) for c in change.T])


def _recalibrate(line: Floats, hints: Floats, truth: Floats) -> Floats:
    """A step of logistic regression of `truth` on `hints`, with a prior that the hints are right.

    It uses the bound on the curvature, so that it can't overshoot.
    """
    design, precision = np.column_stack([np.ones(len(hints)), hints]), np.array([1.0, 10.0])
    gradient = design.T @ (truth - expit(design @ line)) - precision * (line - [0, 1])
    return line + np.linalg.solve(design.T @ design / 4 + np.diag(precision), gradient)
