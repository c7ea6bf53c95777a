"""The default strategy: buy the answer that removes the most error for its price.

The error is the Brier score of the examples' labels. One more answer moves its part's chance by a
known variance, whether the question is new or old. That moves its own example directly, and other
examples through the covariance of the parts' scores. The expected gain is that variance, times the
sum of the squares of those effects.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from pipeline.arrays import UNKNOWN, YES, Ints
from pipeline.bags import Question
from pipeline.strategies.base import Learner, Situation, Strategy

#: A label's errors count in proportion to its positives, plus this many, as in macro-F1.
SMOOTHING = 3
#: A question isn't asked again once its answers and the models are this sure.
SURE = 0.995
#: A label is off the ground once this many of its parts are known.
FOUND = 5
#: Of an even share of the questions, a label is due this much until then, and this much after.
SEARCH_SHARE, LEAST_SHARE = 1, 0.5
#: How steeply it is favoured as it falls behind that.
SEARCH_POWER, LEAST_POWER = 12, 4
#: The first questions, this many a label, go wherever they gain most, and nothing is due of them.
GRACE = 15
#: A label is lost if this many questions have brought fewer "yes" verdicts, and fewer parts with
#: any weight for it, than these. Its questions that have no more than this chance are then random.
LOST_QUESTIONS, LOST_VERDICTS, LOST_LEADS, LONG_SHOT = 30, 2, 10, 0.15
#: A label's market holds several numbers for each part, so only so many are open at once.
CELLS_AT_ONCE = 1_000_000
#: Where labels exclude each other, this many times the wanted offers are looked through.
LOOK_AHEAD = 3


class Offer(NamedTuple):
    #: For the price, and as a share of its label's positives.
    worth: float
    gain: float
    question: Question


@dataclass(frozen=True)
class ExpectedGain(Strategy):
    @property
    def learner(self) -> Learner:
        return "ensemble"

    def select(self, situation: Situation, count: int) -> list[Question]:
        labels = [label for label in range(len(situation.scores)) if label not in situation.resting]
        knowledge, merged = situation.knowledge, iter(list[Offer]())
        group = max(1, CELLS_AT_ONCE // knowledge.layout.n_parts)
        for first in range(0, len(labels), group):
            best = list(islice(merged, count * (LOOK_AHEAD if knowledge.rivalry else 1)))
            streams = [self.offers(situation, label) for label in labels[first : first + group]]
            merged = heapq.merge(best, *streams, key=lambda offer: -offer.worth)
        if knowledge.rivalry:
            merged = _parts_in_turn(merged, count)
        return [offer.question for offer in islice(merged, count)]

    def offers(self, situation: Situation, label: int) -> Iterator[Offer]:
        """Best first, each valued as if those before it had been bought."""
        market = Market(situation, label)
        doubt = situation.scores[label].doubt
        focus = np.empty(0, dtype=int) if doubt is None else doubt.parts
        streams = market.learning(), market.direct(market.buyable[~np.isin(market.buyable, focus)])
        merged = heapq.merge(*streams, key=lambda offer: -offer.worth)
        return market.exploring(merged) if _is_lost(situation, label) else merged


class Market:
    """One label's questions, and what another answer to each would do."""

    def __init__(self, situation: Situation, label: int) -> None:
        knowledge, beliefs = situation.knowledge, situation.beliefs
        self.situation, self.label, self.layout = situation, label, knowledge.layout
        self.chance = chance = beliefs.parts(label)
        examples, leverage = beliefs.by_parts(label)
        self.leverage = leverage * (knowledge.given[:, label] == UNKNOWN)[self.layout.owner]
        self.weight = _neglect(situation, label) / (examples.sum() + SMOOTHING)

        evidence, own = knowledge.evidence, knowledge.evidence.label == label
        says_yes = np.tile(evidence.first_says_yes, (len(chance), 1))
        says_yes[evidence.part[own]] = evidence.says_yes[own]
        false_alarm, hit = says_yes.T
        yes = false_alarm + chance * (hit - false_alarm)
        #: The variance of each part's chance after another answer.
        self.swing = (chance * (1 - chance) * (hit - false_alarm)) ** 2 / (yes * (1 - yes) + 1e-12)

        # A new question is on offer until its examples have verdicts, and an old one while its
        # answers settle nothing or the models dispute them.
        twins, count = knowledge.twins, len(chance)
        undecided = (knowledge.settled[:, label] == UNKNOWN)[self.layout.owner]
        needed = np.bincount(twins, undecided, count) > 0
        new = knowledge.askable[:, label] & needed
        again = np.zeros(count, dtype=bool)
        again[evidence.part[own & evidence.open]] = True
        disputed = np.bincount(twins, self.leverage, count) * chance * (1 - chance) > 1 - SURE
        again &= disputed | (needed & (knowledge.parts[:, label] == UNKNOWN))
        self.pending = knowledge.pending[:, label]
        self.buyable = np.flatnonzero(
            (new | again) & ~self.pending & (situation.prices <= situation.funds)
        )

    def direct(self, parts: Ints) -> Iterator[Offer]:
        """Valued by the effect on their own examples alone."""
        effect = np.bincount(self.situation.knowledge.twins, self.leverage**2, len(self.chance))
        gains = (self.swing * effect)[parts]
        # The draw only breaks ties.
        draw = 1 + 1e-6 * self.situation.rng().random(len(parts))
        for index in np.argsort(-draw * gains / self.situation.prices[parts]):
            yield self.offer(parts[index], gains[index])

    def learning(self) -> Iterator[Offer]:
        """The parts in focus, valued also by what they teach."""
        if (doubt := self.situation.scores[self.label].doubt) is None or not len(doubt.parts):
            return
        focus, covariance = doubt.parts, doubt.covariance.astype(np.float32)
        chance, swing = self.chance[focus], self.swing[focus]
        direct = self._effects(focus)
        # How each example's chance moves with each part's log odds, and so with each answer.
        pull = direct.multiply(chance * (1 - chance)).tocsr().astype(np.float32)
        taught = pull @ covariance
        cells = direct.tocoo()
        own = cells.row, cells.col
        taught[own] -= cells.data * (chance * (1 - chance) * np.diag(covariance))[cells.col]
        squares, effect = np.einsum("ij,ij->j", taught, taught), cells.data.copy()
        left, prices = np.isin(focus, self.buyable), self.situation.prices[focus]
        pending = np.flatnonzero(self.pending[focus]).tolist()
        spent = np.empty((0, len(focus)), np.float32)
        while left.any():
            at_home = effect * (effect + 2 * doubt.reach[cells.col] * taught[own])
            crossed = np.bincount(cells.col, at_home, len(focus))
            gains = swing * np.maximum(crossed + doubt.reach**2 * squares, 0)
            if pending:
                best = pending.pop()
            else:
                best = int(np.where(left, gains / prices, -1).argmax())
                yield self.offer(focus[best], gains[best])
            left[best] = False
            # Its answer will explain some of the covariance, and may settle its examples.
            column = covariance[best] - spent[:, best] @ spent
            share = min(swing[best] * doubt.reach[best] ** 2, 0.9 / max(column[best], 1e-6))
            column *= np.sqrt(share)
            spent, moved = np.vstack([spent, column]), pull @ column
            squares += column * (column * (moved @ moved) - 2 * (moved @ taught))
            taught = blas.sger(-1, column, moved, a=taught.T, overwrite_a=True).T
            holders = np.zeros(len(taught), dtype=bool)
            holders[cells.row[cells.col == best]] = True
            effect[holders[cells.row]] *= 1 - chance[best]

    def exploring(self, offers: Iterator[Offer]) -> Iterator[Offer]:
        """With random parts for the long shots: models that found nothing look in one place."""
        new, seen = self.situation.knowledge.askable[:, self.label], set[int]()
        lots = self.situation.rng().spawn(self.label + 1)[-1]
        drawn = iter(lots.permutation(self.buyable[new[self.buyable]]))
        for offer in offers:
            part = offer.question.part
            if part in seen or (new[part] and self.chance[part] <= LONG_SHOT):
                part = int(next(each for each in drawn if each not in seen))
            seen.add(part)
            yield offer._replace(question=self.offer(part, 0).question)

    def offer(self, part: int, gain: float) -> Offer:
        question = Question(int(self.layout.owner[part]), int(part), self.label)
        return Offer(self.weight * gain / self.situation.prices[part], float(gain), question)

    def _effects(self, focus: Ints) -> sparse.csr_matrix:
        """Shape (examples that hold a part in focus, focus): the leverage of each on each."""
        place = np.full(len(self.chance), -1)
        place[focus] = np.arange(len(focus))
        place = place[self.situation.knowledge.twins]
        copies = np.flatnonzero(place >= 0)
        _, rows = np.unique(self.layout.owner[copies], return_inverse=True)
        return sparse.csr_matrix((self.leverage[copies], (rows, place[copies])))


def is_found(situation: Situation, label: int) -> bool:
    said_yes = situation.knowledge.weights(label) > 0
    return bool(np.count_nonzero(said_yes & (situation.beliefs.parts(label) > 0.5)) >= FOUND)


def _is_lost(situation: Situation, label: int) -> bool:
    knowledge = situation.knowledge
    return bool(
        knowledge.questions_asked[label] >= LOST_QUESTIONS
        and np.count_nonzero(knowledge.parts[:, label] == YES) < LOST_VERDICTS
        and np.count_nonzero(knowledge.weights(label) > 0) < LOST_LEADS
    )


def _neglect(situation: Situation, label: int) -> float:
    """A factor that keeps a label from starving. It falls to 1 as the label gets its share.

    Before its first positives are found, its models see little to gain anywhere. And one whose
    positives are overestimated counts for less, so it would never get the answers that show this.
    """
    asked = situation.knowledge.questions_asked
    found = is_found(situation, label)
    share, power = (LEAST_SHARE, LEAST_POWER) if found else (SEARCH_SHARE, SEARCH_POWER)
    due = share * max(asked.mean() - GRACE, 0)
    return float(max(1, (due + 10) / (asked[label] + 10)) ** power)


def _parts_in_turn(offers: Iterator[Offer], count: int) -> Iterator[Offer]:
    """Where labels exclude each other, a part's second label waits for the first one's answer."""
    seen, waiting = set(), []
    for offer in islice(offers, LOOK_AHEAD * count):
        if offer.question.part in seen:
            waiting.append(offer)
        else:
            seen.add(offer.question.part)
            yield offer
    yield from waiting
