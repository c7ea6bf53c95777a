"""Which (example, label) pairs the audit looks at, and what their answers say.

A case is not settled by "any yes": false ones add up over an example's parts. Its answers become
one likelihood ratio for the example having the label, given how often each worker errs.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from pipeline.arrays import UNKNOWN, YES, Floats, Ints
from pipeline.bags import Layout, Question
from pipeline.crowd.ballots import Ballots
from pipeline.crowd.evidence import Evidence, Overlap, weigh
from pipeline.crowd.skills import estimate
from pipeline.models.beliefs import Beliefs
from pipeline.quorum import ANY_PART

#: The models say where in an example the label would be. They are under audit, so this share of
#: each part's chance is spread evenly, and no part's is outside these bounds.
SPREAD, PART_BOUNDS = 0.2, (1e-3, 0.9)
#: A case is closed at this certainty, starting from the models' chance held within these bounds.
CLOSED, OPEN_MIND = 0.95, (0.15, 0.85)
#: Or after this many answers for each part, and a few more.
ANSWERS_A_PART, SPARE_ANSWERS = 2, 4
#: Every pair may be drawn, however sure the models are.
LEAST_DOUBT = 0.005
#: Money for this many answers is kept for each case, so that those begun can be closed.
ANSWERS_A_CASE = 4


class Cases(NamedTuple):
    """One label's, an entry each."""

    examples: Ints
    #: The log likelihood ratio of the audit's answers, for the example having the label.
    ratios: Floats
    #: The part to ask about next, or -1 once the case is closed.
    next_parts: Ints

    @classmethod
    def none(cls) -> "Cases":
        return cls(np.empty(0, dtype=int), np.empty(0), np.empty(0, dtype=int))


@dataclass(frozen=True)
class Audit:
    beliefs: Beliefs
    evidence: Evidence

    @classmethod
    def of(cls, beliefs: Beliefs, ballots: Ballots, cap: int) -> "Audit":
        """Its own answers help to judge the workers here, and nowhere that training reads."""
        votes = ballots.counted(with_audit=True)
        skills = estimate(votes, len(ballots), ballots.hint, ballots.ruled).skills
        return cls(beliefs, weigh(ballots, skills, Overlap(cap), audit=True))

    def cases(self, label: int, examples: Ints | None = None) -> Cases:
        """Those that were begun, or else these."""
        knowledge, own = self.beliefs.knowledge, self.evidence.label == label
        if examples is None:
            examples = np.unique(knowledge.layout.owner[self.evidence.part[own]])
            examples = examples[knowledge.given[examples, label] == UNKNOWN]
        if not len(examples):
            return Cases.none()
        parts = np.concatenate([knowledge.layout.parts_of(example) for example in examples])
        layout = Layout(np.cumsum([0, *knowledge.layout.sizes[examples]]))
        said = np.zeros((3, knowledge.layout.n_parts))
        columns = self.evidence.weight, self.evidence.answers, ~self.evidence.open
        said[:, self.evidence.part[own]] = [column[own] for column in columns]
        weight, answers, shut = said[:, parts]

        chance = self.beliefs.parts(label)[parts]
        even = np.add.reduceat(chance, layout.starts[:-1]) / layout.sizes
        before = np.clip(chance + SPREAD * (even[layout.owner] - chance), *PART_BOUNDS)
        given = knowledge.given_parts[parts, label]
        echo = knowledge.echoes[parts] & (knowledge.quorum == ANY_PART)
        before = np.where((given != UNKNOWN) | echo, given == YES, before)
        after = expit(logit(before) + weight)
        (was, _), (now, leverage) = (knowledge.quorum.chances(layout, p) for p in (before, after))
        ratios = _log_odds(now) - _log_odds(was)

        lean = logit(self.beliefs.examples[examples, label].clip(*OPEN_MIND)) + ratios
        spent = np.add.reduceat(answers, layout.starts[:-1])
        going = (abs(lean) < logit(CLOSED)) & (
            spent < ANSWERS_A_PART * layout.sizes + SPARE_ANSWERS
        )
        worth = leverage * after * (1 - after) * (shut == 0)
        best = np.lexsort((-worth, layout.owner))[layout.starts[:-1]]
        return Cases(examples, ratios, np.where(going & (worth[best] > 0), parts[best], -1))

    def select(self, pending: Collection[Question], funds: int, seed: int) -> list[Question]:
        """At most `funds` questions: the next of each open case, and the first of new ones."""
        busy = {(question.example, question.label) for question in pending}
        begun = [self.cases(label) for label in range(len(self.beliefs.scores))]
        questions = [
            Question(example, part, label)
            for label, cases in enumerate(begun)
            for example, part in zip(
                cases.examples.tolist(), cases.next_parts.tolist(), strict=True
            )
            if part >= 0 and (example, label) not in busy
        ]
        room = math.ceil(funds / ANSWERS_A_CASE) - len(questions) - len(busy)
        if room > 0:
            taken = [set(cases.examples.tolist()) for cases in begun]
            for example, label in busy:
                taken[label].add(example)
            questions += islice(self._new_cases(taken, room, seed), room)
        return questions[:funds]

    def _new_cases(self, taken: list[set[int]], count: int, seed: int) -> Iterator[Question]:
        """The label with the fewest cases goes next."""
        drawn = [
            (len(had) + rank, label, example)
            for label, had in enumerate(taken)
            for rank, example in enumerate(self._draw(label, had, seed)[:count].tolist())
        ]
        chosen = np.array(sorted(drawn)[:count], dtype=int).reshape(-1, 3)
        for label in np.unique(chosen[:, 1]).tolist():
            cases = self.cases(label, chosen[chosen[:, 1] == label, 2])
            for example, part in zip(cases.examples, cases.next_parts, strict=True):
                if part >= 0:
                    yield Question(int(example), int(part), label)

    def _draw(self, label: int, taken: set[int], seed: int) -> Ints:
        """The other examples in random order, the doubtful likelier to come early."""
        chance = self.beliefs.examples[:, label].clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
        lots = np.random.default_rng([seed, label, 2]).random(len(chance))
        order = np.argsort(lots / np.sqrt(chance * (1 - chance)))
        free = self.beliefs.knowledge.given[order, label] == UNKNOWN
        return np.asarray(order[free & ~np.isin(order, list(taken))])


def _log_odds(chance: Floats) -> Floats:
    return np.asarray(logit(chance.clip(1e-9, 1 - 1e-9)))
