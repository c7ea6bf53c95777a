"""A project's examples at one revision, as named arrays that can be memory-mapped."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json
from scipy import sparse

from pipeline.arrays import Features, Ints, Verdicts
from pipeline.bags import Bags, Layout, Question
from pipeline.crowd.prices import Tariff, Terms
from pipeline.project import FeatureKind, Label, Splitter
from pipeline.view import View

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Strings:
    """Many strings in two arrays, so that reading one doesn't load the rest."""

    utf8: NDArray[np.uint8]
    offsets: Ints

    @classmethod
    def pack(cls, strings: Iterable[str]) -> "Strings":
        utf8, offsets = bytearray(), [0]
        for string in strings:
            utf8 += string.encode()
            offsets.append(len(utf8))
        return cls(np.frombuffer(utf8, np.uint8), np.array(offsets))

    def __getitem__(self, index: int) -> str:
        return self.raw(index).decode()

    def raw(self, index: int) -> bytes:
        return self.utf8[self.offsets[index] : self.offsets[index + 1]].tobytes()

    def __iter__(self) -> Iterator[str]:
        return (self[index] for index in range(len(self.offsets) - 1))

    def named(self, name: str) -> Arrays:
        return {f"{name}_utf8": self.utf8, f"{name}_offsets": self.offsets}


def part_arrays(features: Features) -> Arrays:
    """Part features under the names that `Collection` reads them by."""
    if not sparse.issparse(features):
        return {"parts": features}
    return {
        "parts_data": features.data,
        "parts_indices": features.indices,
        "parts_indptr": features.indptr,
        "parts_shape": np.array(features.shape),
    }


def part_features(arrays: Arrays) -> Features:
    if "parts" in arrays:
        return arrays["parts"]
    csr = tuple(arrays[f"parts_{name}"] for name in ("data", "indices", "indptr"))
    return sparse.csr_matrix(csr, shape=tuple(arrays["parts_shape"]))


@dataclass(frozen=True)
class Collection:
    """Later revisions only append, so an example's and a part's numbers never change."""

    kind: FeatureKind
    #: The embedding or image model, so that later imports use it too. Empty for other kinds.
    model: str
    arrays: Arrays
    #: Of the newest import, for the exported model.
    splitter: Splitter
    #: The labels as they were when it was made. `given_parts` has a column for each.
    labels: Sequence[Label]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.arrays["starts"])

    @cached_property
    def ids(self) -> Strings:
        return self._strings("ids")

    @cached_property
    def contents(self) -> Strings:
        """What workers are shown of each part, as JSON."""
        return self._strings("contents")

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each example's, by its id."""
        return {name: number for number, name in enumerate(self.ids)}

    def content(self, part: int) -> dict[str, Any]:
        content: dict[str, Any] = from_json(self.contents.raw(part))
        return content

    def position(self, example: int, part: int) -> int:
        """A part's number within its example, as the operator's file counts."""
        return part - int(self.layout.starts[example])

    def texts(self) -> Iterator[str]:
        return (from_json(content).get("text", "") for content in self.contents)

    @property
    def medium(self) -> str:
        first = self.content(0)
        return "image" if "box" in first else "audio" if "start" in first else "text"

    @property
    def digests(self) -> dict[str, int]:
        return dict(zip(self.ids, self.arrays["digests"].tolist(), strict=True))

    @property
    def given_parts(self) -> Verdicts:
        return self.arrays["given_parts"]

    @property
    def given_examples(self) -> Verdicts:
        return self.arrays["given_examples"]

    @cached_property
    def bags(self) -> Bags:
        if "view_parts" in self.arrays:
            return self.view.bags
        return Bags(self.layout, part_features(self.arrays), self.arrays["examples"])

    @cached_property
    def view(self) -> View:
        """Only a project that follows the default strategy has one."""
        return View.from_arrays(self.layout, self.arrays)

    @property
    def lengths(self) -> Ints:
        """Of each part's text, in characters."""
        return self.arrays["lengths"]

    @cached_property
    def characters(self) -> tuple[float, int]:
        """The mean length of a part, and the greatest."""
        return float(self.lengths.mean()), int(self.lengths.max())

    @cached_property
    def questions(self) -> int:
        """Those about parts that its files left open."""
        return self.given_parts.size - int(np.count_nonzero(self.given_parts))

    def terms(self, question: Question, tariff: Tariff) -> Terms:
        return Terms.of(question, tariff, self.lengths, self.layout, len(self.labels))

    def _strings(self, name: str) -> Strings:
        return Strings(self.arrays[f"{name}_utf8"], self.arrays[f"{name}_offsets"])
