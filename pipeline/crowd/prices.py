"""What a task pays."""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Ints
from pipeline.bags import ALL, Layout, Question
from pipeline.crowd.money import MAX_AMOUNT, PLACES

#: Dearer than any budget, and still exact in a double.
UNAFFORDABLE = 2 * MAX_AMOUNT * 10**PLACES


class Tariff(NamedTuple):
    """In millionths: a fixed part, and a part that follows the length of the text."""

    fixed: int
    per_1000_characters: int = 0

    def of_part(self, length: float) -> int:
        return min(self.fixed + round(length * (self.per_1000_characters / 1000)), UNAFFORDABLE)

    def of_parts(self, lengths: Ints) -> Ints:
        by_length = np.rint(lengths * (self.per_1000_characters / 1000))
        return np.asarray(np.minimum(self.fixed + by_length, UNAFFORDABLE), dtype=np.int64)


class Terms(NamedTuple):
    """A question's price, in a form that follows a change in the pay for an answer."""

    #: The part questions that it stands for.
    units: int
    #: For the length of their text.
    extra: int
    #: Of its example.
    parts: int

    @classmethod
    def of(
        cls, question: Question, tariff: Tariff, lengths: Ints, layout: Layout, labels: int
    ) -> "Terms":
        parts = layout.parts_of(question.example) if question.part == ALL else [question.part]
        times = labels if question.label == ALL else 1
        extra = tariff.per_1000_characters and sum(
            tariff._replace(fixed=0).of_parts(lengths[parts]).tolist()
        )
        size = int(layout.sizes[question.example])
        return cls(len(parts) * times, min(extra * times, UNAFFORDABLE), size)

    def price(self, tariff: Tariff) -> int:
        return min(self.units * tariff.fixed + self.extra, UNAFFORDABLE)

    def stored(self) -> dict[str, object]:
        """Lua's JSON would round a large number, and keeps a string."""
        return {"units": self.units, "extra": str(self.extra), "parts": self.parts}
