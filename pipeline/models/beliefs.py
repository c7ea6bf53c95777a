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
#: A large collection's part chances are worked out again, a label at a time, to bound memory.
KEPT_CELLS = 4_000_000


@dataclass(frozen=True)
class Beliefs:
    knowledge: Knowledge
    scores: Sequence[Scores]
    #: What is worked out over the whole collection. An exported model brings its own.
    fitted: Fitted = field(default_factory=Fitted)
    _kept: dict[int, Floats] = field(default_factory=dict, init=False)

    def prior(self, label: int) -> Floats:
        """Each part's log odds, without its own answers."""
        if (odds := self.scores[label].parts) is None:
            return np.full(self.knowledge.layout.n_parts, self._usual, np.float32)
        return np.asarray(odds[self.knowledge.twins])

    def parts(self, label: int) -> Floats:
        """Each part's chance."""
        if (chances := self._kept.get(label)) is None:
            odds = self.prior(label) + self.knowledge.weights(label)
            chances = _competing(np.exp(odds), *self._rivals) if self._rivals else expit(odds)
            if len(self._kept) * len(chances) >= KEPT_CELLS:
                self._kept.popitem()
            self._kept[label] = chances
        return chances

    def hint(self, question: Question) -> float:
        odds = self.scores[question.label].parts
        return float(self._usual if odds is None else odds[self.knowledge.twins[question.part]])

    @cached_property
    def _usual(self) -> float:
        size = self.knowledge.layout.sizes.mean()
        return float(logit(self.fitted("usual", lambda: prevalence(len(self.scores)) / size)))

    @cached_property
    def _rivals(self) -> tuple[Floats, float, float] | None:
        """The rest of `_competing`'s arguments, if labels exclude each other."""
        knowledge = self.knowledge
        if not (rivalry := self.fitted("rivalry", lambda: knowledge.rivalry)):
            return None
        free, together = np.flatnonzero(~knowledge.taken), float(np.exp(rivalry))
        total, sample = np.zeros(knowledge.layout.n_parts), []
        for label in range(len(self.scores)):
            total += (odds := np.exp(self.prior(label) + knowledge.weights(label)))
            sample.append(odds[free[:: max(1, len(free) // 2000)]])
        return (
            total,
            together,
            float(self.fitted("scale", lambda: _scale(np.array(sample), together))),
        )

    def by_parts(self, label: int) -> tuple[Floats, Floats]:
        """Each example's chance from its parts alone, and each part's leverage on it."""
        knowledge = self.knowledge
        # A second copy of a part is no second chance.
        counts = ~knowledge.echoes if knowledge.quorum == ANY_PART else True
        chance, leverage = knowledge.quorum.chances(knowledge.layout, self.parts(label) * counts)
        return chance, leverage * counts

    @cached_property
    def examples(self) -> Floats:
        """Shape (examples, labels). A pair with a verdict stays on its side of a half."""
        knowledge, labels = self.knowledge, range(len(self.scores))
        settled, given = knowledge.settled, knowledge.given
        odds = np.empty(given.shape, order="F")
        now, surprises = (np.empty(given.shape, np.float32, "F") for _ in range(2))
        for label, scores in enumerate(self.scores):
            chance, said = self.by_parts(label)[0], given[:, label]
            before = knowledge.quorum.chances(knowledge.layout, expit(self.prior(label)))[0]
            odds[:, label] = logit(chance.clip(FLOOR, 1 - FLOOR))
            odds[:, label] += 0 if scores.examples is None else scores.examples
            now[:, label] = np.where(said == UNKNOWN, expit(odds[:, label]), said == YES)
            surprises[:, label] = np.where(said == UNKNOWN, chance, said == YES) - before
        now -= self.fitted("rates", lambda: now.mean(axis=0, dtype=float))
        odds += now @ self.fitted("company", lambda: _company(now, surprises))
        by_crowd = np.sum((settled == YES) & (given == UNKNOWN), axis=0)
        found = self.fitted(
            "found", lambda: by_crowd / [expit(odds[:, n]).sum() + 3 for n in labels]
        )
        for label in labels:
            own, verdict, said = odds[:, label], settled[:, label], given[:, label]
            agreed = np.where(verdict * own > 0, own, 0.1 * verdict)
            own = np.where(
                verdict == UNKNOWN, CAUTION * own - DEPLETION * min(found[label], 1), agreed
            )
            odds[:, label] = np.where(
                said == UNKNOWN, expit(own).clip(FLOOR, 1 - FLOOR), said == YES
            )
        return odds

    @cached_property
    def thresholds(self) -> Floats:
        """Those that give each label its best expected F1, which are half of it."""

        def best_f1(chances: Floats) -> float:
            ranked = -np.sort(-chances)
            return float((2 * ranked.cumsum() / (np.arange(len(ranked)) + 1 + ranked.sum())).max())

        def learn() -> Floats:
            # A label that was never found stays empty.
            found = (self.knowledge.settled == YES).any(axis=0)
            return np.where(found, [best_f1(each) / 2 for each in self.examples.T], 0.5)

        return self.fitted("thresholds", learn)

    @cached_property
    def values(self) -> Mask:
        settled = self.knowledge.settled
        return np.where(settled == UNKNOWN, self.examples > self.thresholds, settled == YES)


def _competing(odds: Floats, total: Floats, together: float, scale: float) -> Floats:
    """Chances where a second label on a part has only `together` times its usual odds.

    `total` is the sum of every label's odds.
    """
    rivals = scale * (total - odds)
    own = scale * odds * (1 + together * rivals) / (1 + rivals)
    return np.asarray(own / (1 + own))


def _scale(odds: Floats, together: float) -> float:
    """Each label's chance was already right on average, so this keeps their total."""

    def excess(scale: float) -> float:
        chances = _competing(odds, odds.sum(axis=0), together, scale)
        return float(chances.sum() - (odds / (1 + odds)).sum())

    if excess(1) >= 0 or excess(MAX_SCALE) <= 0:
        return 1 if excess(1) >= 0 else MAX_SCALE
    return float(brentq(excess, 1, MAX_SCALE, xtol=0.01))


def _company(centred: Floats, surprises: Floats) -> Floats:
    """The log odds that each of an example's labels adds to each other, for a unit of chance.

    `surprises` are what the answers changed in each pair's chance. Regressing those on the other
    labels finds only the correlation that the features don't already explain. It overwrites them.
    """
    for own in surprises.T:
        own -= np.abs(own) * own.sum() / (np.abs(own).sum() + 1e-9)
    together = centred.T @ surprises
    together /= (centred**2).T @ np.square(surprises, out=surprises) + 1 / CORRELATION
    np.fill_diagonal(together, 0)
    return np.asarray(together)
