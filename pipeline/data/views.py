"""The features that the default strategy learns from. docs/default.md gives their worth."""

import re
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from pipeline.arrays import Features, Floats, Ints
from pipeline.bags import Layout
from pipeline.data import features
from pipeline.data.hints import hints
from pipeline.fitted import Fitted
from pipeline.project import Label
from pipeline.view import View, no_hints

#: Cutting words short stands in for stemming, in any language.
STEM = 5
WORD = re.compile(features.TOKEN)
#: Wider features, and TF-IDF, are projected on this many principal directions.
MAX_WIDTH = 256
CLUSTERS = 24
#: A larger collection's ranks come from a sample with this many numbers, and its directions from
#: this many parts.
RANKED_CELLS, MAX_PROJECTED = 4_000_000, 100_000


def of_numbers(
    layout: Layout, values: Floats, labels: int, twins: Ints, fitted: Fitted | None = None
) -> View:
    """Each column goes by rank to a normal curve, so that no outlier rules the kernel.

    Then the directions in which like parts differ are shrunk, since labels seldom turn on them.
    """
    fitted, count = fitted or Fitted(), len(values)
    some = features.shuffled(count, max(RANKED_CELLS // values.shape[1], 1000))
    ordered = fitted("ranks", lambda: np.sort(values[some].T))

    def ranked(rows: Floats) -> Floats:
        ranks = [
            np.searchsorted(known, column, "left") + np.searchsorted(known, column, "right")
            for known, column in zip(ordered, rows.T, strict=True)
        ]
        return np.asarray(ndtri((np.transpose(ranks) + 1) / (2 * ordered.shape[1] + 2)))

    def learn() -> Floats:
        sample = ranked(values[features.shuffled(count)])
        narrowing = _directions(sample) if sample.shape[1] > MAX_WIDTH else np.eye(sample.shape[1])
        sample = sample @ narrowing
        centres, own = features.cluster(sample, -(-min(len(sample), 10 * CLUSTERS) // 10))
        within = sample - centres[own]
        spread, directions = np.linalg.eigh(within.T @ within)
        return np.asarray(narrowing @ directions / np.sqrt(spread + spread.mean() + 1e-9))

    shrink = fitted("shrink", learn)
    parts = _unit(features.by_blocks(lambda rows: ranked(rows) @ shrink, values), fitted, "parts")
    examples = features.example_features(layout, parts, fitted, "view_prototypes")
    examples = _unit(examples.astype(np.float32), fitted, "examples")
    words = sparse.csr_matrix((count, 0), dtype=np.float32)
    return View(layout, parts, examples, words, no_hints(count, labels), twins)


def of_text(
    layout: Layout,
    texts: Iterable[str],
    labels: Sequence[Label],
    twins: Ints,
    embedded: tuple[Floats, Callable[[list[str]], Floats]] | None,
    fitted: Fitted | None = None,
) -> View:
    """`embedded` is the parts' embeddings, and the function that made them."""
    fitted = fitted or Fitted()
    # The extra text keeps the vocabulary from being empty.
    words, vectorizer = features.count_words(chain(texts, "0"), fitted, "stems", analyzer=_stems)
    words = words[:-1]
    # "Customer_service" and "FOOD#PRICES" are words to a reader, but not to a model.
    phrases = [
        [re.sub(r"[_#/]+", " ", label.name), *filter(None, [label.description]), *label.keywords]
        for label in labels
    ]
    label_words = vectorizer.transform(" ".join(each) for each in phrases)
    if embedded:
        parts, embed = embedded[0].astype(np.float32), embedded[1]
        firsts = np.cumsum([0, *map(len, phrases)])[:-1]
        flat = fitted("phrases", lambda: embed([phrase for each in phrases for phrase in each]))
        label_meanings = normalize(np.add.reduceat(flat, firsts))
    else:
        some = np.sort(features.shuffled(layout.n_parts, MAX_PROJECTED))
        topics = fitted("topics", lambda: _directions(sparse.vstack([words[some], label_words])))
        parts, label_meanings = (normalize(w @ topics, copy=False) for w in (words, label_words))
    parts -= fitted("centre", lambda: parts.mean(axis=0, dtype=float))
    parts = normalize(parts, copy=False)
    examples = normalize(np.add.reduceat(parts, layout.starts[:-1]), copy=False)
    first = hints(layout, (parts, words), (label_meanings, label_words), twins, fitted)
    return View(layout, parts, examples, words, first, twins)


def find_twins(shown: Iterable[str], values: Floats | None) -> Ints:
    """For each part, the first that looks the same to a worker and has the same given features."""

    def key(part: int, content: str) -> object:
        numbers = b"" if values is None else values[part].tobytes()
        return blake2b(content.encode() + numbers, digest_size=12).digest() if content else part

    first: dict[object, int] = {}
    return np.array([first.setdefault(key(n, content), n) for n, content in enumerate(shown)])


def _stems(text: str) -> list[str]:
    return [word[:STEM] for word in WORD.findall(text.casefold().replace("_", " "))]


def _directions(values: Features) -> Floats:
    """A column for each of the principal directions."""
    if values.shape[1] <= MAX_WIDTH:
        return np.eye(values.shape[1], dtype=np.float32)
    projection = TruncatedSVD(min(MAX_WIDTH, values.shape[0]), random_state=0)
    with np.errstate(divide="ignore", invalid="ignore"):  # It reports variances, which may be 0.
        return np.asarray(projection.fit(values).components_.T)


def _unit(values: Floats, fitted: Fitted, name: str) -> Floats:
    """In place: centred, with a mean squared length of 1."""
    values -= fitted(f"{name}_centre", lambda: values.mean(axis=0, dtype=float))
    squares = np.einsum("ij,ij->i", values, values)
    values /= fitted(f"{name}_length", lambda: np.sqrt(squares.mean(dtype=float) + 1e-12))
    return values
