"""A Gaussian process over the parts, for one label, that learns from uncertain evidence.

A part has the label with chance Phi(score). The score's prior mean follows the label's hints, and
its covariance is the view's likeness. Evidence multiplies a part's odds by its likelihood ratio.
Expectation propagation gives the posterior, on a bounded basis of answered parts (FITC), and with
it each answered part's score as the other parts' evidence alone would have it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit, log_ndtr, logit, logsumexp, ndtr, ndtri

from pipeline.arrays import Floats, Ints
from pipeline.fitted import Fitted
from pipeline.quorum import Quorum
from pipeline.view import View

#: Before any answer, an example is expected to have this share of the labels, and at most so many.
PREVALENCE, LABELS_AN_EXAMPLE = 0.33, 3.5
#: How much a deviation of the hint adds to the score.
HINT_SLOPE, HINTED_VARIANCE = 2.6, 0.3
#: A label's name can mislead. This is the chance that it doesn't; it is judged on so many answered
#: parts, which then have the label at one of these rates.
TRUST, TRUST_PARTS, HINTED_RATES = 0.95, 40, (0.2, 0.5, 0.8)
#: Without hints, the likeness has this much more of the score to explain.
UNHINTED = 1.0
MAX_BASIS = 600
#: Variances are worked out for this many parts, the likeliest, and for a sample of the rest.
EXACT, SAMPLE = 1500, 100
PARTS_AT_ONCE = 20_000
MAX_ROUNDS, DAMPING, TOLERANCE = 15, 0.7, 0.05
JITTER = 1e-3


def prevalence(labels: int) -> float:
    return min(PREVALENCE, LABELS_AN_EXAMPLE / labels)


class Sites(NamedTuple):
    """Each answered part's evidence as a Gaussian in its score, to start the next fit from."""

    rows: Ints
    precision: Floats
    shift: Floats

    @classmethod
    def none(cls) -> "Sites":
        return cls(np.empty(0, dtype=int), np.empty(0), np.empty(0))


@dataclass(frozen=True)
class Prior:
    view: View
    mean: Floats
    #: Near 1 for the parts that sound like the label, which may be more or less often right.
    hinted: Floats
    scale: float

    @classmethod
    def of(
        cls, view: View, label: int, quorum: Quorum, evidence: Floats, fitted: Fitted | None = None
    ) -> "Prior":
        hints, sizes = view.hints[:, label], view.layout.sizes

        def learn() -> tuple[float, float, float]:
            without = 1 - prevalence(view.hints.shape[1])
            share = 1 - without ** min(1, quorum.needed(sizes).mean() / sizes.mean())
            trust = min(1, _trust(hints, evidence, min(share, 0.05)) / TRUST)
            slope, scale = trust * HINT_SLOPE, 1 + UNHINTED * (1 - trust)
            spread = np.sqrt(1 + scale * view.own_likeness.mean() + slope**2 * hints.var())
            return ndtri(share) * spread, slope, scale

        level, slope, scale = (fitted or Fitted())("prior", learn).tolist()
        return cls(view, level + slope * hints.astype(float), expit(2 * (hints - 1)), scale)

    @cached_property
    def variance(self) -> Floats:
        return self.scale * self.view.own_likeness + HINTED_VARIANCE * self.hinted**2

    def covariance(self, rows: Ints, columns: Ints) -> Floats:
        hinted = np.outer(HINTED_VARIANCE * self.hinted[rows], self.hinted[columns])
        return np.asarray(self.scale * self.view.likeness(rows, columns) + hinted)


@dataclass(frozen=True)
class Process:
    prior: Prior
    sites: Sites
    basis: Ints
    #: A part's mean is the prior's plus `weights` times its covariances with the basis.
    weights: Floats
    #: Those covariances through `whiten` are its features, whose weights are standard normal in
    #: the prior. Through `narrow` too, they have the posterior's covariance.
    whiten: Floats
    narrow: Floats
    #: For each of `sites.rows`, without its own evidence.
    cavity_mean: Floats
    cavity_variance: Floats

    def marginals(self) -> tuple[Floats, Floats]:
        """Each part's mean and variance, without its own evidence."""
        prior, count = self.prior, len(self.prior.mean)
        mean = prior.mean.astype(float)
        if not len(self.basis):
            return mean, prior.variance
        for start in range(0, count, PARTS_AT_ONCE):
            block = slice(start, start + PARTS_AT_ONCE)
            mean[block] += prior.scale * self.weights @ prior.view.likeness(self.basis, block)
        mean += HINTED_VARIANCE * (self.weights @ prior.hinted[self.basis]) * prior.hinted
        sample = np.arange(0, count, max(1, count // SAMPLE))
        exact = np.union1d(np.argpartition(-mean, min(EXACT, count - 1))[:EXACT], sample)
        before, after = self._features(exact)
        left = prior.variance[exact] - (before**2).sum(axis=0) + (after**2).sum(axis=0)
        variance = prior.variance * (left / prior.variance[exact])[np.isin(exact, sample)].mean()
        variance[exact] = np.maximum(left, JITTER)
        mean[self.sites.rows], variance[self.sites.rows] = self.cavity_mean, self.cavity_variance
        return mean, variance

    def means(self, rows: Ints) -> Floats:
        return np.asarray(
            self.prior.mean[rows] + self.weights @ self.prior.covariance(self.basis, rows)
        )

    def covariance(self, rows: Ints) -> Floats:
        before, after = self._features(rows)
        return self.prior.covariance(rows, rows) - before.T @ before + after.T @ after

    def _features(self, rows: Ints) -> tuple[Floats, Floats]:
        features = self.whiten @ self.prior.covariance(self.basis, rows)
        return features, self.narrow @ features


def _trust(hints: Floats, evidence: Floats, share: float) -> float:
    """The chance that the best-hinted parts have the label more often than any part does."""
    answered = np.flatnonzero((evidence != 0) & (hints > 1))
    best = answered[np.argsort(-hints[answered])[:TRUST_PARTS]]
    rates = np.array([share, *HINTED_RATES])
    fits = np.log1p(np.outer(np.expm1(evidence[best].clip(-20, 20)), rates)).sum(axis=0)
    return float(expit(logit(TRUST) + logsumexp(fits[1:], b=1 / len(HINTED_RATES)) - fits[0]))


def fit_process(prior: Prior, evidence: Floats, start: Sites, size: int = MAX_BASIS) -> Process:
    """`evidence` has a log likelihood ratio for each part, and 0 where there is none.

    The basis has at most `size` parts.
    """
    rows = np.flatnonzero(evidence)
    if not len(rows):
        empty = np.empty((0, 0), np.float32)
        return Process(prior, Sites.none(), rows, rows * 1.0, empty, empty, rows * 1.0, rows * 1.0)
    precision, shift = np.zeros((2, len(evidence)))
    precision[start.rows], shift[start.rows] = start.precision, start.shift
    # The basis is the parts that pulled hardest last time, and the likeliest to pull now.
    pull = np.abs(shift) + precision
    pull[np.setdiff1d(rows, start.rows)] = 0.1
    pull += 1e-3 * np.random.default_rng(0).random(len(pull)) + (evidence > 0)
    basis = np.sort(rows[np.argsort(-pull[rows])[: min(size, MAX_BASIS)]])
    between = prior.covariance(basis, rows)
    whiten = _inverse_root(between[:, np.searchsorted(rows, basis)], JITTER)
    features = whiten @ between
    # What the basis can't express of a part's score counts as noise.
    unexplained = np.maximum(prior.variance[rows] - (features**2).sum(axis=0), 0)
    precision, shift, ratio = precision[rows], shift[rows], np.exp(evidence[rows].clip(-20, 20))
    for remaining in reversed(range(MAX_ROUNDS)):
        scaled = features * np.sqrt(precision, dtype=np.float32)
        narrow = _inverse_root(scaled @ scaled.T, 1)
        narrowed = blas.strmm(1, narrow, features.T, side=1, lower=1, trans_a=1).T
        direction = narrowed @ shift.astype(np.float32)
        mean, variance = direction @ narrowed, np.einsum("ij,ij->j", narrowed, narrowed)
        kept = np.maximum(1 - variance * precision, 1e-3)
        cavity_mean, cavity_variance = (mean - variance * shift) / kept, variance / kept
        slope, bend = _tilt(prior.mean[rows] + cavity_mean, cavity_variance + unexplained, ratio)
        if not remaining or np.abs(cavity_mean + cavity_variance * slope - mean).max() < TOLERANCE:
            break
        # Evidence against a confident cavity would widen it. That is dropped, for stability.
        target = np.maximum(bend / (1 - cavity_variance * bend), 0)
        pulled = slope * (1 + target * cavity_variance) + target * cavity_mean
        precision, shift = (
            precision + DAMPING * (target - precision),
            shift + DAMPING * (pulled - shift),
        )
    return Process(
        prior=prior,
        sites=Sites(rows, precision, shift),
        basis=basis,
        weights=direction @ narrow @ whiten,
        whiten=whiten,
        narrow=narrow,
        cavity_mean=prior.mean[rows] + cavity_mean,
        cavity_variance=cavity_variance + unexplained,
    )


def explained(prior: Prior, sites: Sites, basis: Ints) -> Floats:
    """The matrix M by which the evidence takes k'Mk off a part's variance.

    k is the part's covariances with the basis.
    """
    if not len(basis):
        return np.empty((0, 0), np.float32)
    whiten = _inverse_root(prior.covariance(basis, basis), JITTER)
    scaled = whiten @ prior.covariance(basis, sites.rows) * np.sqrt(sites.precision)
    narrowed = _inverse_root(scaled @ scaled.T, 1) @ whiten
    return whiten.T @ whiten - narrowed.T @ narrowed


def log_odds(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Of having the label, and how fast they rise with the mean."""
    spread = np.sqrt(1 + variance)
    z = np.clip(mean / spread, -5, 5)
    yes, no = log_ndtr(z), log_ndtr(-z)
    return yes - no, _density(z) / np.exp(yes + no) / spread


def _tilt(mean: Floats, variance: Floats, ratio: Floats) -> tuple[Floats, Floats]:
    """The slope and the negated curvature, in the mean, of the evidence's log likelihood."""
    spread = np.sqrt(1 + variance)
    z = np.clip(mean / spread, -6, 6)
    slope = (ratio - 1) * _density(z) / (ndtr(-z) + ratio * ndtr(z)) / spread
    return slope, slope * (slope + z / spread)


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-z * z / 2) / np.sqrt(2 * np.pi))


def _inverse_root(matrix: Floats, ridge: float) -> Floats:
    """The inverse of the lower Cholesky factor of `matrix` plus `ridge` times the identity."""
    factor = np.linalg.cholesky(matrix.astype(float) + ridge * np.eye(len(matrix)))
    return np.asarray(lapack.dtrtri(factor, lower=1)[0], dtype=np.float32)
