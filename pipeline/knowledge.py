"""What is known so far about each part and each example."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pipeline.arrays import NO, UNKNOWN, YES, Floats, Ints, Mask, Verdicts
from pipeline.bags import Layout
from pipeline.crowd.evidence import Evidence
from pipeline.quorum import ANY_PART, Quorum

#: The log likelihood ratio that stands for the operator's word, or an oracle's.
CERTAIN = 20.0
#: Labels count as excluding each other once a part has a second this much less often than chance.
EXCLUSIVE = 0.1


def example_verdicts(
    layout: Layout, parts: Verdicts, whole: Verdicts, quorum: Quorum = ANY_PART
) -> Verdicts:
    """CMAL's updating rules (section III-C), with a column a label.

    An example is positive once one part is, and negative once all its parts are. A verdict on
    the `whole` example stands. Past a quorum of one it takes that many positive parts, or too few
    that aren't negative.
    """
    if quorum == ANY_PART:
        reached, possible = layout.any(parts == YES), layout.any(parts != NO)
    else:
        needed = quorum.needed(layout.sizes)[:, None]
        reached, possible = (
            np.add.reduceat(each, layout.starts[:-1], dtype=int) >= needed
            for each in (parts == YES, parts != NO)
        )
    by_parts = reached.astype(np.int8) - ~possible
    return np.where(whole == UNKNOWN, by_parts, whole).astype(np.int8)


@dataclass(frozen=True)
class Knowledge:
    """What it derives is cached: after changing an array, go on with `dataclasses.replace`."""

    layout: Layout

    # Of shape (parts, labels)
    #: Verdicts from every source.
    parts: Verdicts
    #: Verdicts from the operator alone.
    given_parts: Verdicts
    #: Questions that have gone to the crowd, whatever came of them.
    asked: Mask
    #: Those of `asked` that still wait for answers.
    pending: Mask

    # The same for whole examples, of shape (examples, labels)
    whole: Verdicts
    given_whole: Verdicts
    asked_whole: Mask
    #: Pairs that the strategy calls negative without having asked every part.
    presumed: Mask

    # For the default strategy
    quorum: Quorum = ANY_PART
    #: A verdict that has no evidence here is certain.
    evidence: Evidence = field(default_factory=Evidence.of_oracle)
    #: As `View.twins`, if any are known.
    copies: Ints | None = None

    @classmethod
    def from_given(cls, layout: Layout, parts: Verdicts, whole: Verdicts) -> "Knowledge":
        # Most work goes a label at a time, so each label's column lies together.
        asked, pending = (np.zeros(parts.shape, bool, "F") for _ in range(2))
        asked_whole, presumed = np.zeros((2, *whole.shape), dtype=bool)
        # Pages of zeros that are never written take no memory.
        first, second = (
            parts.copy("F") if parts.any() else np.zeros(parts.shape, parts.dtype, "F")
            for _ in range(2)
        )
        by_part = first, second, asked, pending
        return cls(layout, *by_part, whole.copy(), whole.copy(), asked_whole, presumed)

    def weighing(self, evidence: Evidence, twins: Ints) -> "Knowledge":
        """With the verdicts that `evidence` gives, each shared among a part's copies."""
        parts, copies = self.parts.copy("F"), np.flatnonzero(twins != np.arange(len(twins)))
        parts[evidence.part, evidence.label] = evidence.verdicts
        np.copyto(parts, self.given_parts, where=self.given_parts != UNKNOWN)
        given, first = self.given_parts[copies], twins[copies]
        rows, labels = np.nonzero(given * (self.given_parts[first] == UNKNOWN))
        parts[first[rows], labels] = given[rows, labels]
        parts[copies] = np.where(given == UNKNOWN, parts[first], given)
        return replace(self, parts=parts, evidence=evidence, copies=twins)

    def presuming(self, pairs: Sequence[tuple[int, int]]) -> "Knowledge":
        """With these (example, label) pairs presumed negative too."""
        if not pairs:
            return self
        presumed = self.presumed.copy()
        presumed[tuple(np.transpose(pairs))] = True
        return replace(self, presumed=presumed)

    @cached_property
    def settled(self) -> Verdicts:
        """Each (example, label) pair's verdict."""
        return example_verdicts(self.layout, self.parts, self.whole, self.quorum)

    @cached_property
    def examples(self) -> Verdicts:
        """What models and strategies take for each pair: its verdict, or the presumption."""
        return np.where(self.presumed & (self.settled == UNKNOWN), NO, self.settled)

    @cached_property
    def given(self) -> Verdicts:
        return example_verdicts(self.layout, self.given_parts, self.given_whole, self.quorum)

    @property
    def has_initial_set(self) -> bool:
        return YES in self.given_whole or YES in self.given_parts

    @cached_property
    def labelled(self) -> Mask:
        """Examples with a verdict for every label."""
        return np.asarray(self.examples.all(axis=1))

    @cached_property
    def askable(self) -> Mask:
        """Part questions that have no verdict and have never been asked."""
        return np.asarray((self.parts == UNKNOWN) & ~self.asked)

    @cached_property
    def questions_asked(self) -> Ints:
        """About parts, for each label."""
        return np.array([np.count_nonzero(column) for column in self.asked.T])

    @cached_property
    def open_pairs(self) -> Mask:
        """Pairs that have no verdict, and have never been asked as a whole."""
        return np.asarray((self.examples == UNKNOWN) & ~self.asked_whole)

    @cached_property
    def twins(self) -> Ints:
        return np.arange(self.layout.n_parts) if self.copies is None else self.copies

    @cached_property
    def echoes(self) -> Mask:
        """Parts that repeat an earlier part of their own example."""
        _, first = np.unique(self.layout.owner * len(self.twins) + self.twins, return_index=True)
        return np.asarray(np.bincount(first, minlength=len(self.twins)) == 0)

    def weights(self, label: int) -> Floats:
        """Each part's log likelihood ratio for the label, from all that was said of it."""
        given, own = self.given_parts[:, label], self.evidence.label == label
        weights = CERTAIN * self.parts[:, label]
        weights[self.evidence.part[own]] = self.evidence.weight[own]
        ruled = np.flatnonzero(given)
        weights[self.twins[ruled]] = CERTAIN * given[ruled]
        return np.where(given == UNKNOWN, weights[self.twins], CERTAIN * given)

    def unexplained(self, label: int) -> Verdicts:
        """The verdicts on whole examples that their parts' verdicts don't account for."""
        whole, parts = self.whole[:, [label]], self.parts[:, [label]]
        by_parts = example_verdicts(self.layout, parts, np.zeros_like(whole), self.quorum)
        return np.asarray((whole * (by_parts == UNKNOWN))[:, 0])

    @cached_property
    def taken(self) -> Mask:
        """Parts known to have some label."""
        return np.asarray(self.parts.max(axis=1) == YES)

    @cached_property
    def rivalry(self) -> float:
        """The log of how much rarer a label is on a part that has another, or 0 if not much.

        Given verdicts and the crowd's are counted apart, since the crowd is asked likelier things.
        """
        labels, expected, seen = np.sum(self.parts == YES, axis=1), 0.0, 0
        for verdicts, given in zip(self.parts.T, self.given_parts.T, strict=True):
            known = np.flatnonzero(verdicts)
            yes, ours = verdicts[known] == YES, given[known] != UNKNOWN
            beside = labels[known] > yes
            seen += int(np.count_nonzero(beside & yes))
            for source in (ours, ~ours):
                expected += np.sum(beside & source) * np.sum(yes & source) / max(source.sum(), 1)
        ratio = (seen + 1) / (expected + 1)
        return float(np.log(ratio)) if ratio < EXCLUSIVE else 0.0
