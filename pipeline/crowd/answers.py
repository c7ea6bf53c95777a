"""What may be said to each kind of question, and its short form in the event stream.

The forms are "yes", "no", "skip", "yes 3" with a key part, and "labels 0 4" for a checklist.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from pipeline.bags import ALL, Kind, Question
from pipeline.errors import InputError


class Answer(BaseModel):
    answer: Literal["yes", "no", "skip"] | None = None
    #: The key part, counting within its example.
    part: int | None = Field(default=None, ge=0, lt=10**6, strict=True)
    labels: list[str] | None = None
    #: With a skip: what is wrong with the example.
    report: str | None = Field(default=None, max_length=500)

    def encode(self, kind: Kind, names: Sequence[str]) -> str:
        if self.answer == "skip":
            return "skip"
        if self.report is not None:
            raise InputError('A `report` goes with "answer": "skip".')
        if kind == "checklist":
            if self.labels is None or self.answer:
                raise InputError('Send `labels`, listing all that apply, or "answer": "skip".')
            if unknown := set(self.labels) - set(names):
                raise InputError(f"{min(unknown)[:200]!r} is not one of the project's labels.")
            ticked = (str(index) for index, name in enumerate(names) if name in self.labels)
            return " ".join(["labels", *ticked])
        if self.answer is None:
            raise InputError("Send `answer`: yes, no or skip.")
        if kind == "key-part" and self.answer == "yes":
            if self.part is None:
                raise InputError('With "yes", send `part`: the one that shows the label best.')
            return f"yes {self.part}"
        return self.answer


class Vote(NamedTuple):
    question: Question
    word: str
    key: int | None = None


def votes(answer: str, question: Question, labels: int) -> list[Vote]:
    """A stored answer as one vote for each label that it speaks of."""
    word, *numbers = answer.split()
    if question.label != ALL:
        return [Vote(question, word, *map(int, numbers))]
    ticked = set(map(int, numbers))
    return [
        Vote(each, "skip" if word == "skip" else "yes" if each.label in ticked else "no")
        for each in question.each_label(labels)
    ]
