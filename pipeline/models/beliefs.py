"""The default predictor: every label's scores and the evidence, as calibrated probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from pipeline.arrays import UNKNOWN, YES, Floats, Mask
from pipeline.bags import Question
from pipeline.fitted import Fitted
from pipeline.knowledge import Knowledge
from pipeline.models.process import prevalence
from pipeline.models.scores import Scores
from pipeline.quorum import ANY_PART

#: The prior variance of how far one label of an example moves another's log odds.
CORRELATION = 1.0
#: Scales the log odds: the models are too sure of what is far from any answer.
CAUTION = 0.85
#: The positives that are easiest to find go first, so the rest are less likely than they look.
#: A label's open pairs lose these log odds, times the share of its positives that has been found.
DEPLETION = 1.0
#: Only the operator's word is 0 or 1.
FLOOR = 1e-6
#: Where every part has a label, no scale restores the total, so there is a limit.
MAX_SCALE = 10


@dataclass(frozen=True)
class Beliefs:
    knowledge: Knowledge
    scores: Sequence[Scores]
    #: What is worked out over the whole collection. An exported model brings its own.
    fitted: Fitted = field(default_factory=Fitted)

    @cached_property
    def priors(self) -> Floats:
        """Shape (labels, parts): log odds, without each question's own answers."""
        layout = self.knowledge.layout
        usual = self.fitted("usual", lambda: prevalence(len(self.scores)) / layout.sizes.mean())
        unknown = np.full(layout.n_parts, logit(usual), np.float32)
        odds = np.array([unknown if each.parts is None else each.parts for each in self.scores])
        return np.asarray(odds[:, self.knowledge.twins])

    @cached_property
    def parts(self) -> Floats:
        """Shape (labels, parts)."""
        knowledge = self.knowledge
        odds = self.priors + [knowledge.weights(label) for label in range(len(self.scores))]
        if rivalry := self.fitted("rivalry", lambda: knowledge.rivalry):
            return _competing(np.exp(odds), np.exp(rivalry), ~knowledge.taken, self.fitted)
        return np.asarray(expit(odds))

    def hint(self, question: Question) -> float:
        return float(self.priors[question.label, question.part])

    def by_parts(self, label: int) -> tuple[Floats, Floats]:
        """Each example's chance from its parts alone, and each part's leverage on it."""
        knowledge = self.knowledge
        # A second copy of a part is no second chance.
        counts = ~knowledge.echoes if knowledge.quorum == ANY_PART else True
        chance, leverage = knowledge.quorum.chances(knowledge.layout, self.parts[label] * counts)
        return chance, leverage * counts

    @cached_property
    def examples(self) -> Floats:
        """Shape (examples, labels). A pair with a verdict stays on its side of a half."""
        settled, given = self.knowledge.settled, self.knowledge.given
        chances = np.column_stack([self.by_parts(label)[0] for label in range(len(self.scores))])
        odds = logit(chances.clip(FLOOR, 1 - FLOOR))
        for label, scores in enumerate(self.scores):
            odds[:, label] += 0 if scores.examples is None else scores.examples
        layout, quorum = self.knowledge.layout, self.knowledge.quorum
        before = np.column_stack([quorum.chances(layout, expit(each))[0] for each in self.priors])
        now, after = (np.where(given == UNKNOWN, p, given == YES) for p in (expit(odds), chances))
        centred = now - self.fitted("rates", lambda: now.mean(axis=0))
        odds += centred @ self.fitted("company", lambda: _company(centred, after - before))
        by_crowd = np.sum((settled == YES) & (given == UNKNOWN), axis=0)
        found = self.fitted("found", lambda: by_crowd / (expit(odds).sum(axis=0) + 3))
        odds = np.where(settled == UNKNOWN, CAUTION * odds - DEPLETION * found.clip(0, 1), odds)
        odds = np.where(settled * odds > 0, odds, np.where(settled == UNKNOWN, odds, 0.1 * settled))
        final: Floats = np.where(given == UNKNOWN, expit(odds).clip(FLOOR, 1 - FLOOR), given == YES)
        return final

    @cached_property
    def thresholds(self) -> Floats:
        """Those that give each label its best expected F1, which are half of it."""

        def learn() -> Floats:
            ranked = -np.sort(-self.examples, axis=0)
            chosen = np.arange(1, len(ranked) + 1)[:, None]
            best = (2 * ranked.cumsum(axis=0) / (chosen + ranked.sum(axis=0))).max(axis=0)
            # A label that was never found stays empty.
            return np.where((self.knowledge.settled == YES).any(axis=0), best / 2, 0.5)

        return self.fitted("thresholds", learn)

    @cached_property
    def values(self) -> Mask:
        settled = self.knowledge.settled
        return np.where(settled == UNKNOWN, self.examples > self.thresholds, settled == YES)


def _competing(odds: Floats, together: float, free: Mask, fitted: Fitted) -> Floats:
    """Chances where a second label on a part has only `together` times its usual odds.

    Each label's chance was already right on average, so their total over the `free` parts is kept.
    """

    def chances(scale: float, columns: Floats) -> Floats:
        rivals = scale * (columns.sum(axis=0) - columns)
        own = scale * columns * (1 + together * rivals) / (1 + rivals)
        return np.asarray(own / (1 + own))

    sample = odds[:, free][:, :: max(1, int(free.sum()) // 2000)]

    def excess(scale: float) -> float:
        return float(chances(scale, sample).sum() - (sample / (1 + sample)).sum())

    def learn() -> float:
        if excess(1) >= 0 or excess(MAX_SCALE) <= 0:
            return 1 if excess(1) >= 0 else MAX_SCALE
        return float(brentq(excess, 1, MAX_SCALE, xtol=0.01))

    return chances(float(fitted("scale", learn)), odds)


def _company(centred: Floats, surprises: Floats) -> Floats:
    """The log odds that each of an example's labels adds to each other, for a unit of chance.

    `surprises` are what the answers changed in each pair's chance. Regressing those on the other
    labels finds only the correlation that the features don't already explain.
    """
    sizes = np.abs(surprises)
    surprises = surprises - sizes * surprises.sum(axis=0) / (sizes.sum(axis=0) + 1e-9)
    together = (centred.T @ surprises) / ((centred**2).T @ surprises**2 + 1 / CORRELATION)
    np.fill_diagonal(together, 0)
    return np.asarray(together)
