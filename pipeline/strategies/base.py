"""What a strategy is given, and what it returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from pipeline.arrays import Floats, Mask
from pipeline.bags import Bags, Kind, Question
from pipeline.knowledge import Knowledge
from pipeline.models.beliefs import Beliefs
from pipeline.models.scores import Scores

Learner = Literal["none", "example-svm", "both-svms", "ensemble", "graph"]


@dataclass(frozen=True)
class Situation:
    bags: Bags
    knowledge: Knowledge
    #: One for each label.
    scores: Sequence[Scores]
    seed: int
    #: The most that one question may cost, in part questions.
    funds: float = math.inf
    #: The sparse graph's weights, for strategies that learn on it, once it is built.
    graph: Any = None
    #: The price of a question about each part, where they differ. `funds` is then in these units.
    part_prices: Floats | None = None
    #: Labels to ask nothing about.
    resting: Collection[int] = ()

    @cached_property
    def prices(self) -> Floats:
        given = self.part_prices
        return np.ones(self.knowledge.layout.n_parts) if given is None else given

    @cached_property
    def example_prices(self) -> Floats:
        return np.asarray(np.add.reduceat(self.prices, self.knowledge.layout.starts[:-1]))

    @cached_property
    def beliefs(self) -> Beliefs:
        """Where the scores are the default strategy's."""
        return Beliefs(self.knowledge, self.scores)

    def changed(self, **fields: Any) -> "Situation":
        """With other funds or resting labels, and the same beliefs, which are dear to work out."""
        other = replace(self, **fields)
        vars(other)["beliefs"] = self.beliefs
        return other

    def rng(self) -> np.random.Generator:
        """The same situation gives the same draws; each question asked gives new ones."""
        asked = self.knowledge.questions_asked.sum(), np.count_nonzero(self.knowledge.asked_whole)
        return np.random.default_rng([self.seed, *map(int, asked)])

    def example_scores(self, default: float) -> Floats:
        """Shape (examples, labels), with `default` for a label that has no model."""
        stacked = np.full((self.knowledge.layout.n_examples, len(self.scores)), default)
        for label, scores in enumerate(self.scores):
            if scores.examples is not None:
                stacked[:, label] = scores.examples
        return stacked

    def open_pairs(self) -> Mask:
        """The unsettled pairs whose whole example can still be asked about, and paid for."""
        return self.knowledge.open_pairs & (self.example_prices <= self.funds)[:, None]

    def open_examples(self) -> Mask:
        """The examples that can still be given as a checklist, and paid for."""
        affordable = self.example_prices * len(self.scores) <= self.funds
        return np.asarray(self.knowledge.open_pairs.any(axis=1) & affordable)


class Strategy(ABC):
    """Strategies hold no state, so any process can plan from what is stored."""

    #: What its questions ask.
    kind: Kind = "part"
    #: Whether an (example, label) pair may have only one question out at a time.
    serial: bool = False
    #: Whether it asks all about one example before it begins another.
    by_example: bool = False

    @property
    def learner(self) -> Learner:
        """The models whose scores it reads."""
        return "example-svm"

    @abstractmethod
    def select(self, situation: Situation, count: int) -> list[Question]:
        """Up to `count` questions, best first. Fewer means that no more can be asked now.

        They are new, unless the knowledge has evidence on a question that is still open.
        """

    def presume(self, situation: Situation) -> list[tuple[int, int]]:
        """The (example, label) pairs to call negative from now on, without asking the rest."""
        return []
