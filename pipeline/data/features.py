"""Part features from given numbers or words, and example features from part features."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils import gen_batches

from pipeline.arrays import Features, Floats, Ints
from pipeline.bags import Layout
from pipeline.errors import InputError
from pipeline.fitted import Fitted
from pipeline.kernel import Kernel, rbf

MAX_VOCABULARY = 50_000
MAX_PROTOTYPES = 256
#: The prototypes of a larger collection come from a sample of its parts.
MAX_CLUSTERED = 20_000
#: Similarity to a prototype is narrower than the SVMs' kernel, so that it means "has such a part".
SHARPNESS = 4
EXAMPLES_AT_ONCE, ROWS_AT_ONCE = 2000, 20_000
#: Words, except that scripts written without spaces (kana, Han, Thai) go a character at a time.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
TOKEN = f"[{UNSPACED}]|[^\\W{UNSPACED}]+"


def standardise(values: Floats, fitted: Fitted | None = None) -> Floats:
    """Zero mean and unit variance, so that no column rules the kernel by its units."""

    def learn() -> Any:
        scaler = StandardScaler()
        for block in gen_batches(len(values), ROWS_AT_ONCE):
            scaler.partial_fit(values[block].astype(np.float64))
        return scaler.mean_, scaler.scale_

    mean, scale = (fitted or Fitted())("scaling", learn)
    return by_blocks(lambda rows: (rows - mean) / scale, values)


def by_blocks(change: Callable[[Floats], Floats], values: Floats) -> Floats:
    """In single precision, without a second copy of a large table in double."""
    result = np.empty((len(values), change(values[:1]).shape[1]), np.float32)
    for block in gen_batches(len(values), ROWS_AT_ONCE):
        result[block] = change(values[block])
    return result


def tfidf(texts: Iterable[str], fitted: Fitted | None = None) -> Features:
    try:
        return count_words(texts, fitted or Fitted(), "words", token_pattern=TOKEN)[0]
    except ValueError:
        raise InputError("The texts hold no words for TF-IDF to count.") from None


def count_words(
    texts: Iterable[str], fitted: Fitted, name: str, **options: Any
) -> tuple[Features, TfidfVectorizer]:
    vectorizer = TfidfVectorizer(
        sublinear_tf=True, max_features=MAX_VOCABULARY, dtype=np.float32, **options
    )
    if (vocabulary := fitted.get(name)) is not None:
        vectorizer.set_params(vocabulary=vocabulary.tobytes().decode().split("\n"))
        vectorizer.idf_ = fitted.get(f"{name}_idf")
        return vectorizer.transform(texts), vectorizer
    counts = vectorizer.fit_transform(texts)
    fitted(name, lambda: bytearray("\n".join(vectorizer.get_feature_names_out()).encode()))
    fitted(f"{name}_idf", lambda: vectorizer.idf_)
    return counts, vectorizer


def example_features(
    layout: Layout, parts: Features, fitted: Fitted | None = None, name: str = "prototypes"
) -> Floats:
    """Each example's similarity to each k-means prototype, through its closest part.

    Shape (examples, prototypes). Where every example is one part with dense
    features, they are simply that part's.
    """
    fitted, single = fitted or Fitted(), layout.n_parts == layout.n_examples
    if isinstance(parts, np.ndarray) and fitted(f"{name}_unused", lambda: single):
        return (
            parts if single else np.add.reduceat(parts, layout.starts[:-1]) / layout.sizes[:, None]
        )
    count = min(round(3 * layout.n_parts**0.5), MAX_PROTOTYPES, layout.n_parts)
    prototypes = fitted(name, lambda: cluster(_sample(parts), count, n_init=1, max_iter=10)[0])
    gamma = float(fitted(f"{name}_gamma", lambda: SHARPNESS * Kernel(parts).base_gamma))
    blocks = []
    for first in range(0, layout.n_examples, EXAMPLES_AT_ONCE):
        starts = layout.starts[first : first + EXAMPLES_AT_ONCE + 1]
        similarity = rbf(parts[starts[0] : starts[-1]], prototypes, gamma)
        blocks.append(Layout(starts - starts[0]).highest(similarity))
    return np.concatenate(blocks)


def cluster(rows: Features, count: int, **options: Any) -> tuple[Floats, Ints]:
    """The centres, and each row's."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer distinct rows than `count`.
        found = MiniBatchKMeans(count, random_state=0, **options).fit(rows)
    return found.cluster_centers_, found.labels_


def shuffled(count: int, most: int = MAX_CLUSTERED) -> Ints:
    return np.random.default_rng(0).permutation(count)[:most]


def _sample(parts: Features) -> Features:
    return parts[np.sort(shuffled(parts.shape[0]))]


def graph_features(examples: Floats, raw: Floats | None) -> Floats:
    """Rows of unit length, which keeps the l1 reconstruction sparse.

    `raw` is the parts' features as given, if they were. Where each example is one histogram, they
    are its square roots, so that the largest bins don't rule.
    """
    if raw is not None and len(raw) == len(examples) and raw.min() >= 0:
        totals = raw.sum(axis=1)
        if np.isclose(totals, np.median(totals), rtol=0.05).mean() > 0.9:
            examples = np.sqrt(raw)
    return np.asarray(normalize(examples), dtype=np.float32)
