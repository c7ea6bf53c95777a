"""Finding the workers whose answers don't depend on the truth, and the gold that tests them.

Such a worker clicks at random, or always gives one answer. They are judged only on questions that
the operator or another worker had answered, so a wrong model can't get anyone stopped.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, logsumexp

from pipeline.arrays import UNKNOWN, Floats, Ints, Mask
from pipeline.bags import ALL
from pipeline.crowd.ballots import Ballots
from pipeline.crowd.skills import Skills, Votes, estimate

#: Each hypothesis is a chance of "yes" when the truth is no, and when it is yes.
HONEST = np.array(list(product((0.25, 0.15, 0.08, 0.02), (0.6, 0.75, 0.85, 0.92, 0.98))))
#: Few honest workers are as poor as the worst of those, who is hard to tell from a random one.
HONEST_SHARES = (HONEST[:, 1] - HONEST[:, 0]) ** 3
CARELESS = np.array([*((p, p) for p in (0.01, 0.01, 0.3, 0.5, 0.5, 0.7, 0.99)), (0.8, 0.2)])
CARELESS_SHARE = 0.08
#: A worker is stopped at this chance of being careless, if they have also gone against so many
#: verdicts that were this likely. Always saying no is right where a label never occurs.
STOP, MIN_MISTAKES, LIKELY = 0.97, 3, 0.8
#: Gold is dealt at the chance that the worker is careless, whose other answers are then wasted
#: anyway. The least rate notices a worker who gets worse; the greatest leaves them some real work.
MIN_GOLD_RATE, MAX_GOLD_RATE = 0.01, 0.6
#: Suspicion that rests on the models alone is halved once so many answers have been checked.
FAIR_HEARING = 10
#: A verdict becomes gold at this certainty, with at least two answers and none against it.
GOLD_CERTAINTY = 0.98
#: Promoted gold of each answer. A worker sees each once, and few ever need this many.
GOLD_EACH = 100
#: Questions get a second answer where the first surprised, so a careless worker has had most of
#: that gold. A worker dealt gold at this rate is kept so many of each answer, at this certainty.
SUSPECT_RATE, SPARE_GOLD, SPARE_CERTAINTY = 0.12, 5, 0.9


@dataclass(frozen=True)
class Review:
    """Apart from `gold`, an entry a worker."""

    skills: Skills
    #: The answers that could be compared with the operator's or another worker's.
    checked: Ints
    careless: Mask
    #: The chance that their next task is gold.
    gold_rates: Floats
    #: The questions whose verdicts are sure enough to be gold: those of "no", and of "yes".
    gold: tuple[Ints, Ints]


def review(ballots: Ballots) -> Review:
    votes = ballots.counted()
    skills, prior, probability = estimate(votes, len(ballots), ballots.hint, ballots.ruled)
    skills = replace(skills, says_yes=skills.of(len(ballots.workers)))
    checked, careless, rates = _suspect(ballots, votes, skills, prior)
    suspects = np.flatnonzero((rates > SUSPECT_RATE) & ~ballots.stopped)
    no, yes = (_gold(ballots, votes, probability, answer, suspects) for answer in (False, True))
    return Review(skills, checked, careless, rates, (no, yes))


def _suspect(
    ballots: Ballots, votes: Votes, skills: Skills, prior: Floats
) -> tuple[Ints, Mask, Floats]:
    # A first answer is asked again mostly when it surprises, so counting those would be unfair.
    comparable = np.ones(len(votes.yes), dtype=bool)
    comparable[np.unique(votes.question, return_index=True)[1]] = False
    comparable |= ballots.ruled[votes.question] != UNKNOWN
    others = skills.by_question(votes, len(ballots))[votes.question] - skills.by_answer(votes)
    chance, hard = skills.given_truth(others)
    yes = expit(prior[votes.question] + chance[:, 1] - chance[:, 0])
    truth = np.column_stack([1 - yes, yes])
    honest = (truth * (1 - hard)) @ HONEST.T + (truth * hard).sum(axis=1, keepdims=True) / 2
    says_yes = np.hstack([honest, truth @ CARELESS.T])
    fit = np.log(np.where(votes.yes[:, None], says_yes, 1 - says_yes))
    workers = len(ballots.workers)

    def suspicion(counted: Mask) -> Floats:
        cells = (counted.astype(float), (votes.worker, np.arange(len(fit))))
        fits = sparse.csr_matrix(cells, shape=(workers, len(fit))) @ fit
        honest = logsumexp(fits[:, : len(HONEST)], axis=1, b=HONEST_SHARES / HONEST_SHARES.sum())
        careless = logsumexp(fits[:, len(HONEST) :], axis=1, b=1 / len(CARELESS))
        return np.asarray(expit(careless - honest + logit(CARELESS_SHARE)))

    against = comparable & (np.where(votes.yes, 1 - yes, yes) > LIKELY)
    checked, mistakes = (
        np.bincount(votes.worker[m], minlength=workers) for m in (comparable, against)
    )
    proven, suspected = suspicion(comparable), suspicion(np.ones_like(comparable))
    # Answers that go against the models prove nothing, but are a reason to look closer.
    rates = np.maximum(proven, suspected * FAIR_HEARING / (FAIR_HEARING + checked))
    careless = (proven > STOP) & (mistakes >= MIN_MISTAKES)
    return checked, careless, rates.clip(MIN_GOLD_RATE, MAX_GOLD_RATE)


def _gold(ballots: Ballots, votes: Votes, probability: Floats, yes: bool, suspects: Ints) -> Ints:
    """The questions to deal as gold that have this answer."""
    answers, yeses = votes.counts(len(ballots))
    certainty, against = (probability, answers - yeses) if yes else (1 - probability, yeses)
    # Once it is gold it gets many answers, and the careless among them mustn't demote it.
    agreed = (answers > 0) & (against <= np.maximum(answers - 2, 0) // 3)
    fit = agreed & (ballots.part != ALL) & (ballots.ruled == UNKNOWN)
    gold = np.flatnonzero(fit & (answers > 1) & (certainty > GOLD_CERTAINTY))[:GOLD_EACH]
    spare = np.flatnonzero(fit & (certainty > SPARE_CERTAINTY))
    spare = spare[np.argsort(-certainty[spare], kind="stable")[: 10 * GOLD_EACH]]
    for suspect in suspects:
        had = votes.question[votes.worker == suspect]
        if (short := SPARE_GOLD - np.count_nonzero(~np.isin(gold, had))) > 0:
            gold = np.append(gold, spare[~np.isin(spare, np.append(had, gold))][:short])
    return gold
