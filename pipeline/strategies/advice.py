"""When more answers for a label would buy little."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from pipeline.strategies.base import Situation
from pipeline.strategies.gain import ExpectedGain, is_found

#: The answers ahead over which a label's rate of gain is measured.
HORIZON = 10
#: Before this many answers, a label's models are too much their prior to say that it is done.
#: One whose positives haven't been found is searched for longer.
MIN_ANSWERS, MIN_SEARCH = 30, 200


class Advice(NamedTuple):
    #: How many of its next answers it should take to remove a unit of squared error, which is
    #: what one confidently wrong label adds. None where nothing is left to gain.
    answers_per_fix: float | None
    stop_advised: bool


def advise(situation: Situation, limit: float) -> list[Advice]:
    """For each label, whatever is left of the budget."""
    unlimited, evidence = situation.changed(funds=math.inf), situation.knowledge.evidence
    answers = np.bincount(evidence.label, evidence.answers, len(situation.scores))
    found = []
    for label, count in enumerate(answers.tolist()):
        gains = [offer.gain for offer in islice(ExpectedGain().offers(unlimited, label), HORIZON)]
        rate = round(len(gains) / sum(gains), 1) if sum(gains) > 1e-9 else None
        tried = count >= (MIN_ANSWERS if is_found(situation, label) else MIN_SEARCH)
        found.append(Advice(rate, tried and (rate is None or rate > limit)))
    return found
