"""What is exported for every (example, label) pair."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pipeline.arrays import UNKNOWN, Floats, Ints, Mask
from pipeline.bags import Layout
from pipeline.knowledge import Knowledge
from pipeline.models.beliefs import Beliefs
from pipeline.models.predictor import probabilities
from pipeline.models.scores import Scores

SOURCES = ("model", "crowd", "given")
#: More than any SVM's score, so that a part's verdict outranks it.
VERDICT = 1000


class Outcome(NamedTuple):
    """Each of shape (examples, labels)."""

    chances: Floats
    values: Mask
    #: Places in SOURCES.
    sources: Ints
    #: The part, counting within its example, that is likeliest to have the label; or -1.
    evidence: Ints

    @classmethod
    def of_beliefs(cls, beliefs: Beliefs) -> "Outcome":
        layout = beliefs.knowledge.layout
        evidence = [_best(layout, beliefs.parts(label)) for label in range(len(beliefs.scores))]
        sources = _sources(beliefs.knowledge)
        return cls(beliefs.examples, beliefs.values, sources, np.column_stack(evidence))

    @classmethod
    def of_scores(cls, knowledge: Knowledge, scores: Sequence[Scores], combined: bool) -> "Outcome":
        """Under the papers' strategies."""
        chances, layout, evidence = probabilities(knowledge, scores, combined), knowledge.layout, []
        for verdicts, each in zip(knowledge.parts.T, scores, strict=True):
            ranks = VERDICT * verdicts.astype(float) + (0 if each.parts is None else each.parts)
            known = (layout.highest(ranks) != 0) | (layout.sizes == 1)
            evidence.append(np.where(known, _best(layout, ranks), -1))
        return cls(chances, chances.round(6) > 0.5, _sources(knowledge), np.column_stack(evidence))

    def of_label(self, label: int) -> "Outcome":
        columns: list[Any] = [each[:, label] for each in self]
        return Outcome(*columns)

    def padded(self, labels: int) -> "Outcome":
        """Nothing is known yet of labels that have just been added."""
        if not (more := labels - self.chances.shape[1]):
            return self
        blanks = zip(self, (0.25, False, 0, -1), strict=True)
        return Outcome(*(np.pad(a, ((0, 0), (0, more)), constant_values=v) for a, v in blanks))


def _sources(knowledge: Knowledge) -> Ints:
    return np.asarray((knowledge.settled != UNKNOWN).astype(np.int8) + (knowledge.given != UNKNOWN))


def _best(layout: Layout, ranks: Floats) -> Ints:
    """The first of each example's highest parts."""
    top = np.flatnonzero(ranks == layout.highest(ranks)[layout.owner])
    starts = layout.starts[:-1]
    return np.asarray(top[np.searchsorted(top, starts)] - starts, np.int16)
