"""Make a collection's next revision from the last one and new examples."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pipeline.arrays import Floats
from pipeline.data import features, views
from pipeline.data.collection import Arrays, Collection, Strings, part_arrays
from pipeline.data.examples import Example
from pipeline.errors import InputError
from pipeline.fitted import Fitted
from pipeline.project import FeatureKind, Label, Splitter

TEXT_KINDS = ("embeddings", "tfidf")
SOURCES = {
    "text": "text",
    "given": "`features`",
    "pixels": "images",
    "pretrained": "images",
    "spectrum": "recordings",
}
Embed = Callable[[list[str]], Floats]


@dataclass(frozen=True)
class Recipe:
    """How examples become features."""

    kind: FeatureKind
    model: str
    embed: Embed
    labels: Sequence[Label]
    #: Whether to make the default strategy's view too.
    viewed: bool
    splitter: Splitter


def usual_kind(example: Example, for_text: FeatureKind) -> FeatureKind:
    return for_text if example.kind == "text" else cast(FeatureKind, example.kind)


def check_features(examples: Sequence[Example], kind: FeatureKind, width: int | None) -> None:
    """Refuse examples that can't be given features of this kind, and as many as earlier ones."""
    needed = SOURCES["text" if kind in TEXT_KINDS else kind]
    for example in examples:
        if kind in TEXT_KINDS:
            fits = any(json.loads(part).get("text", "").strip() for part in example.contents)
        else:
            fits = SOURCES[example.kind] == needed
        if not fits:
            raise InputError(
                f"{example.where}: no {needed}, which the features {kind!r} come from. "
                "A project holds one kind of example."
            )
        if kind not in TEXT_KINDS and example.features is not None:
            width = width or example.features.shape[1]
            if example.features.shape[1] != width:
                raise InputError(
                    f"{example.where}: {example.features.shape[1]} features a part, "
                    f"where earlier parts have {width}."
                )


def grow(
    base: Collection | None, examples: list[Example], recipe: Recipe, fitted: Fitted | None = None
) -> Collection:
    """Scaling, the vocabulary and the prototypes are fitted again, unless `fitted` has them.

    It empties `examples`, to free their memory.
    """
    arrays = _joined(base, examples, recipe)
    examples.clear()
    model = recipe.model if recipe.kind in ("embeddings", "pretrained") else ""
    grown = Collection(recipe.kind, model, arrays, recipe.splitter, recipe.labels)
    return replace(grown, arrays={**arrays, **_learnt(grown, recipe, fitted or Fitted())})


def _joined(base: Collection | None, examples: list[Example], recipe: Recipe) -> Arrays:
    def extended(name: str, new: list[Any]) -> NDArray[Any]:
        old = [base.arrays[name]] if base else []
        if base and name.startswith("given"):  # Nothing is known of labels added since.
            old = [np.pad(old[0], ((0, 0), (0, len(recipe.labels) - len(base.labels))))]
        return np.concatenate([*old, *(each for each in new if len(each))])

    def shown() -> Iterator[str]:
        return (content for example in examples for content in example.contents)

    texts = [json.loads(content).get("text", "") for content in shown()]
    sizes = [*(base.layout.sizes if base else ()), *(len(e.contents) for e in examples)]
    arrays = {
        "starts": np.cumsum([0, *sizes]),
        "digests": extended("digests", [np.array([e.digest for e in examples], dtype=np.int64)]),
        "lengths": extended("lengths", [list(map(len, texts))]),
        "given_parts": extended("given_parts", [e.given_parts for e in examples]),
        "given_examples": extended("given_examples", [[e.given for e in examples]]),
        **Strings.pack(chain(base.ids if base else (), (e.id for e in examples))).named("ids"),
        **Strings.pack(chain(base.contents if base else (), shown())).named("contents"),
    }
    if recipe.kind == "embeddings":
        arrays["parts"] = extended("parts", [recipe.embed(texts)] if texts else [])
    elif recipe.kind != "tfidf":
        arrays["raw"] = extended("raw", [example.features for example in examples])
    return arrays


def _learnt(collection: Collection, recipe: Recipe, fitted: Fitted) -> Arrays:
    """The default strategy's view, or else the features that the papers use."""
    layout, raw = collection.layout, collection.arrays.get("raw")
    if recipe.viewed:
        twins = views.find_twins(map(_looks, collection.contents), raw)
        if raw is None:
            meanings = collection.arrays.get("parts")
            embedded = None if meanings is None else (meanings, recipe.embed)
            view = views.of_text(layout, collection.texts(), recipe.labels, twins, embedded, fitted)
        else:
            view = views.of_numbers(layout, raw, len(recipe.labels), twins, fitted)
        return view.to_arrays() | fitted.to_arrays()
    if raw is not None:
        parts = features.standardise(raw, fitted)
    elif recipe.kind == "tfidf":
        parts = features.tfidf(collection.texts(), fitted)
    else:
        parts = collection.arrays["parts"]
    examples = features.example_features(layout, parts, fitted)
    return {**part_arrays(parts), "examples": examples, **fitted.to_arrays()}


def _looks(content: str) -> str:
    """The same for parts that look the same to a worker."""
    shown = json.loads(content)
    place = [shown.get(key) for key in ("box", "start", "end", "size")] if "media" in shown else ""
    return f"{shown.get('text', '').strip()}{shown.get('picture', '')}{place}"
