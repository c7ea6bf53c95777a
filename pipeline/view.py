"""What the default strategy's models see of a collection, and how alike that makes two parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pipeline.arrays import Features, Floats, Ints, Mask
from pipeline.bags import Bags, Layout
from pipeline.kernel import squared_distances

CSR = ("data", "indices", "indptr")


class Mix(NamedTuple):
    """The variance that each kind of likeness adds to a label's score, on the probit scale."""

    linear: float
    rbf: float
    gamma: float
    words: float
    #: Between the parts' examples.
    context: float
    same_example: float = 0.1
    constant: float = 1.6


TEXT = Mix(linear=1.5, rbf=1.5, gamma=0.35, words=0.9, context=0.3)
NUMBERS = Mix(linear=2, rbf=8, gamma=1, words=0, context=2)


@dataclass(frozen=True)
class View:
    layout: Layout
    parts: Floats
    examples: Floats
    #: TF-IDF of each part. It has no columns where the features were given.
    words: Features
    #: Shape (parts, labels): how much each part sounds like each label.
    hints: Floats
    #: For each part, the first part that is a copy of it, or itself.
    twins: Ints
    #: Keep each row of the likeness once computed, as `RememberedKernel` does.
    remember: bool = False

    @property
    def mix(self) -> Mix:
        return TEXT if self.words.shape[1] else NUMBERS

    @cached_property
    def bags(self) -> Bags:
        """For the SVMs."""
        return Bags(self.layout, self.parts, self.examples)

    @cached_property
    def own_likeness(self) -> Floats:
        mix, owner = self.mix, self.layout.owner
        dense = mix.linear * _norms(self.parts) + mix.context * _norms(self.examples)[owner]
        wordy = mix.words * (self.words.getnnz(axis=1) > 0)
        return np.asarray(dense + wordy + mix.rbf + mix.same_example + mix.constant)

    def likeness(self, rows: Ints, columns: Ints | slice) -> Floats:
        """The prior covariance of a label's score between these parts and those."""
        if not self.remember:
            return self._likeness(rows, columns)
        table, filled = self._table
        if not (isinstance(columns, slice) or filled[rows].all()):
            return self._likeness(rows, columns)
        if len(new := np.unique(rows[~filled[rows]])):
            table[new], filled[new] = self._likeness(new, slice(None)), True
        return table[rows, columns] if isinstance(columns, slice) else table[np.ix_(rows, columns)]

    def _likeness(self, rows: Ints, columns: Ints | slice) -> Floats:
        mix, owner = self.mix, self.layout.owner
        first, second = self.parts[rows], self.parts[columns]
        distances = squared_distances(first, second)
        total: Floats = np.exp(distances * -mix.gamma)
        total *= mix.rbf
        # a.b, from the distance that is already there.
        distances -= _norms(first)[:, None]
        distances -= _norms(second)
        distances *= -mix.linear / 2
        total += distances
        others, back = np.unique(owner[columns], return_inverse=True)
        context = mix.context * self.examples[owner[rows]] @ self.examples[others].T + mix.constant
        context[owner[rows, None] == others] += mix.same_example
        if mix.words:
            total += _products(mix.words * self.words[rows], self.words[columns])
        total += np.take(context, back, axis=1)
        return total

    @cached_property
    def _table(self) -> tuple[Floats, Mask]:
        count = len(self.parts)
        return np.empty((count, count), np.float32), np.zeros(count, bool)

    def shuffled(self, layout: Layout, examples: Ints, parts: Ints, remember: bool) -> "View":
        """With its examples and parts in this order."""
        _, first, group = np.unique(self.twins[parts], return_index=True, return_inverse=True)
        rows = self.parts[parts], self.examples[examples], self.words[parts], self.hints[parts]
        return View(layout, *rows, first[group], remember)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        dense = {name: getattr(self, name) for name in ("parts", "examples", "hints", "twins")}
        # Each label's lie together, and are left out where the features give none.
        dense["hints"] = np.asfortranarray(self.hints) if self.hints.any() else self.hints[:0]
        words = {f"words_{n}": np.asarray(getattr(self.words, n)) for n in (*CSR, "shape")}
        return {f"view_{name}": values for name, values in (dense | words).items()}

    @classmethod
    def from_arrays(cls, layout: Layout, arrays: Mapping[str, NDArray[Any]]) -> "View":
        own = {name.removeprefix("view_"): a for name, a in arrays.items() if name[:5] == "view_"}
        csr = tuple(own[f"words_{name}"] for name in CSR)
        words = sparse.csr_matrix(csr, shape=tuple(own["words_shape"]))
        hints = (
            own["hints"] if len(own["hints"]) else no_hints(layout.n_parts, own["hints"].shape[1])
        )
        return cls(layout, own["parts"], own["examples"], words, hints, own["twins"])


def no_hints(parts: int, labels: int) -> Floats:
    """Zeros that take no memory."""
    return np.broadcast_to(np.float32(0), (parts, labels))


def _norms(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _products(first: Features, second: Features) -> Floats:
    """Common words make the result all but dense, and a dense factor then halves the time."""
    used = np.unique(first.indices)
    return np.asarray(second[:, used] @ first[:, used].T.toarray()).T
