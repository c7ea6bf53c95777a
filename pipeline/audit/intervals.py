"""Each label's precision, recall and prevalence, from the models' chances and the audit.

As in prediction-powered inference, the models predict every example and the sample measures only
how wrong they are. A few dozen noisy cases are too few for its normal approximation, so the error
has a Bayesian model: a smooth curve added to the log odds, part of it shared by all labels.
Drawing curves from the posterior, and then every example's truth, gives the intervals.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, log_expit, logit, softmax

from pipeline.arrays import UNKNOWN, YES, Floats
from pipeline.audit.cases import Cases
from pipeline.models.beliefs import Beliefs

LEVEL = 0.9
#: With fewer cases than this, a label's figures would be the models' own word.
MIN_CASES = 5
#: The curve is straight between these log odds, and chances past the ends count as the ends.
KNOTS = np.linspace(-6, 6, 7)
#: Its prior deviation at even odds, shared and a label's own. At the ends it is twice that.
SHARED_ERROR, OWN_ERROR, SMOOTHNESS = 0.7, 1.1, 4
#: The curve may also step where the exported value changes. This is the step's relative size.
STEP = 1.5
BIN, DRAWS, ROUNDS = 0.25, 1000, 20


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class Quality(NamedTuple):
    """Precision is None where no example is given the label, and recall where none may have it."""

    cases: int
    precision: Interval | None = None
    recall: Interval | None = None
    prevalence: Interval | None = None

    def report(self) -> dict[str, object]:
        shares = {name: getattr(self, name) for name in self._fields[1:]}
        return {"cases": self.cases} | {n: share and share._asdict() for n, share in shares.items()}


def assess(beliefs: Beliefs, cases: Sequence[Cases]) -> list[Quality]:
    found = []
    for label, (missed, hit) in enumerate(_draws(beliefs, cases)):
        positives, chosen = hit + missed, beliefs.values[:, label].sum()
        shares = _share(hit, chosen), _share(hit, positives), _share(positives, len(beliefs.values))
        count = int(np.count_nonzero(cases[label].ratios))
        found.append(Quality(count, *shares) if count >= MIN_CASES else Quality(count))
    return found


def macro_f1(beliefs: Beliefs, cases: Sequence[Cases]) -> Interval:
    """With no cases it is the models' own word, widened by the prior on their error."""
    scores = [
        2 * hit / np.maximum(hit + missed + beliefs.values[:, label].sum(), 1)
        for label, (missed, hit) in enumerate(_draws(beliefs, cases))
    ]
    # Each label is drawn apart, though part of their error is shared. Pairing the draws by rank
    # would share all of it, so the spread is taken halfway between.
    apart, together = np.mean(scores, axis=0), np.sort(scores).mean(axis=0)
    return _interval((np.sort(apart) + together) / 2)


def _draws(beliefs: Beliefs, cases: Sequence[Cases]) -> Iterator[Floats]:
    samples, rng = [], np.random.default_rng(0)
    for label, own in enumerate(cases):
        odds, values = _odds(beliefs, label)[own.examples], beliefs.values[own.examples, label]
        samples.append(Sample(odds, _basis(odds, values * 1.0), own.ratios))
    for label, curves in enumerate(_draw_curves(samples, rng)):
        yield _draw_positives(beliefs, label, cases[label], curves, rng)


def _basis(odds: Floats, values: Floats) -> Floats:
    """A row an example. A curve is its heights at the knots, and then its step."""
    heights = np.maximum(1 - abs(odds[:, None] - KNOTS) / (KNOTS[1] - KNOTS[0]), 0)
    return np.column_stack([heights, values - 0.5])


class Sample(NamedTuple):
    """One label's cases."""

    odds: Floats
    basis: Floats
    ratios: Floats

    def quadratic(self, curve: Floats) -> tuple[Floats, Floats]:
        """Their log likelihood near `curve`, as a Gaussian's precision and shift."""
        odds = self.odds + self.basis @ curve
        before, after = expit(odds), expit(odds + self.ratios)
        # The curvature can be negative, so it is averaged with the square of the slope.
        bend = np.maximum(before * (1 - before) - after * (1 - after), 0) + (after - before) ** 2
        precision = self.basis.T @ (self.basis * bend[:, None] / 2)
        return precision, self.basis.T @ (after - before) + precision @ curve

    def log_likelihood(self, curves: Floats) -> Floats:
        odds = self.odds + curves @ self.basis.T
        return np.asarray(np.sum(log_expit(-odds) - log_expit(-odds - self.ratios), axis=1))


def _draw_curves(samples: Sequence[Sample], rng: np.random.Generator) -> Iterator[Floats]:
    """For each label: draws from Laplace's approximation, resampled by their exact likelihood."""
    size = 1 + (KNOTS / KNOTS[-1]) ** 2
    smooth = np.exp(-abs(KNOTS[:, None] - KNOTS) / SMOOTHNESS) * np.outer(size, size)
    shape = block_diag(smooth, STEP**2)
    shared, own = (np.linalg.inv(shape * error**2) for error in (SHARED_ERROR, OWN_ERROR))
    curves = np.zeros((len(samples), len(shape)))
    for _ in range(ROUNDS):
        terms = [sample.quadratic(curve) for sample, curve in zip(samples, curves, strict=True)]
        bends, pulls = (np.array(each) for each in zip(*terms, strict=True))
        # Given the shared curve, the labels are independent.
        within = np.linalg.inv(own + bends)
        alone, follow = np.einsum("lij,lj->li", within, pulls), within @ own
        across = np.linalg.inv(shared + (own - own @ follow).sum(axis=0))
        common = across @ own @ alone.sum(axis=0)
        curves += (alone + follow @ common - curves) / 2
    for label, sample in enumerate(samples):
        spread = np.linalg.cholesky(within[label] + follow[label] @ across @ follow[label].T)
        drawn = curves[label] + rng.standard_normal((DRAWS, len(shape))) @ spread.T
        assumed = drawn @ pulls[label] - np.sum(drawn @ bends[label] * drawn, axis=1) / 2
        weights = softmax(sample.log_likelihood(drawn) - assumed)
        # A few draws must not take all the weight.
        weights = np.minimum(weights, DRAWS**-0.5)
        yield rng.choice(drawn, DRAWS, p=weights / weights.sum())


def _draw_positives(
    beliefs: Beliefs, label: int, cases: Cases, curves: Floats, rng: np.random.Generator
) -> Floats:
    """Shape (2, draws): the true positives among the examples exported as 0, and as 1."""
    given, values = beliefs.knowledge.given[:, label], beliefs.values[:, label]
    odds, ratios = np.round(_odds(beliefs, label) / BIN) * BIN, np.zeros(len(values))
    ratios[cases.examples] = cases.ratios
    # Examples that are alike in all three are drawn together. One number names the three.
    free = np.flatnonzero(given == UNKNOWN)
    names = 2 * odds / BIN + values + 1j * ratios
    _, first, counts = np.unique(names[free], return_index=True, return_counts=True)
    prior, heard, chosen = (column[free[first]] * 1.0 for column in (odds, ratios, values))
    drawn = rng.binomial(counts, expit(prior + heard + curves @ _basis(prior, chosen).T))
    return np.array([drawn @ (1 - chosen), drawn @ chosen + np.sum(given == YES)])


def _odds(beliefs: Beliefs, label: int) -> Floats:
    return np.asarray(logit(beliefs.examples[:, label]).clip(KNOTS[0], KNOTS[-1]))


def _share(part: Floats, whole: Floats | int) -> Interval | None:
    some = np.broadcast_to(whole, part.shape) > 0
    if not some.any():
        return None
    return _interval((part / np.maximum(whole, 1))[some])


def _interval(draws: Floats) -> Interval:
    return Interval(*np.quantile(draws, [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]).round(4).tolist())
