"""How much each part sounds like each label, before anyone has answered."""

from collections.abc import Callable
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from pipeline.arrays import Features, Floats, Ints, Mask
from pipeline.bags import Layout
from pipeline.fitted import Fitted

#: What all the labels' names share says little about any one, so most of it is taken out.
SHARED = 0.7
#: The weight of words against meanings, in the name's match and in the feedback.
WORDS, FEEDBACK_WORDS = 0.3, 0.5
#: A rare word's match is many deviations high, and would otherwise decide alone.
MAX_WORD_MATCH = 6
#: Feedback: this share of the parts, the likeliest, are taken as examples of the label.
FEEDBACK_ROUNDS, FEEDBACK_SHARE, FEEDBACK_PARTS = 2, 0.01, 5
CONTEXT = 0.15
#: Past this many deviations, a better match makes a label likelier only half as fast.
KNEE = 2
CELLS_AT_ONCE = 4_000_000


def hints(
    layout: Layout,
    parts: tuple[Floats, Features],
    labels: tuple[Floats, Features],
    twins: Ints,
    fitted: Fitted,
) -> Floats:
    """Shape (parts, labels), in standard deviations. Both arguments are (meanings, words)."""
    label_meanings, label_words = labels
    # With few labels, their mean is mostly the label itself.
    others = max(len(label_meanings) - 1, 6)
    own = label_meanings - SHARED * (label_meanings.sum(axis=0) - label_meanings) / others
    distinct = twins == np.arange(len(twins))
    found = np.empty((len(twins), len(own)), np.float32)
    for block in gen_batches(len(own), max(1, CELLS_AT_ONCE // len(twins))):
        names = [f"hint{label}" for label in range(block.start, block.stop)]
        label = own[block].astype(np.float32), label_words[block]
        found[:, block] = _hints(layout, parts, label, distinct, _Steps(fitted, names))
    return found


class _Steps:
    """Keeps values in the order that they are learnt, a label at a time, whatever the blocks."""

    def __init__(self, fitted: Fitted, names: list[str]) -> None:
        self.fitted, self.names, self.numbers = fitted, names, count()

    def __call__(self, learn: Callable[[], Any]) -> Floats:
        step, whole = next(self.numbers), cache(lambda: np.asarray(learn()))

        def column(index: int) -> Any:
            return whole()[..., index]

        kept = (self.fitted(f"{n}_{step}", partial(column, i)) for i, n in enumerate(self.names))
        return np.stack(list(kept), axis=-1)


def _hints(
    layout: Layout,
    parts: tuple[Floats, Features],
    labels: tuple[Floats, Features],
    distinct: Mask,
    keep: _Steps,
) -> Floats:
    (meanings, words), (label_meanings, label_words) = parts, labels

    def standard(values: Floats) -> Floats:
        mean, spread = keep(lambda: [f(values[distinct], 0, float) for f in (np.mean, np.std)])
        return np.asarray((values - mean) / np.where(spread > 1e-6, spread, np.inf), np.float32)

    def like_the_best(score: Floats) -> Floats:
        @cache
        def pull() -> Floats:
            chosen = distinct[:, None] & (score > np.sort(score[distinct], axis=0)[-best - 1])
            return np.asarray(chosen - distinct[:, None] * chosen[distinct].mean(0), np.float32)

        by_meaning = standard(meanings @ keep(lambda: meanings.T @ pull()))
        by_words = standard(words @ keep(lambda: words.T @ pull()))
        return standard(by_meaning + FEEDBACK_WORDS * by_words)

    by_words = np.minimum(standard((words @ label_words.T).toarray()), MAX_WORD_MATCH)
    score = standard(standard(meanings @ label_meanings.T) + WORDS * by_words)
    best = max(FEEDBACK_PARTS, int(FEEDBACK_SHARE * distinct.sum()))
    enough = keep(lambda: np.full(len(label_meanings), distinct.sum() > 10 * best)).all()
    for _ in range(FEEDBACK_ROUNDS if enough else 0):
        score = standard(score + like_the_best(score))
    context = np.add.reduceat(score, layout.starts[:-1]) / layout.sizes[:, None]
    score = standard(score + CONTEXT * standard(context[layout.owner]))
    return np.asarray(score - np.logaddexp(0, 2 * (score - KNEE)) / 4)
