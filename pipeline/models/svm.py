"""An RBF support vector machine, kept as plain arrays."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from pipeline.arrays import NO, YES, Floats, Ints, Verdicts
from pipeline.kernel import Kernel
from pipeline.models.reduced import fit_reduced

#: The exact solver's time and its kernel matrix grow with the square of the rows.
MAX_EXACT_ROWS = 6000
#: A row this close to the margin, or past it, can't change the solution by more than libsvm's
#: own tolerance does.
ON_MARGIN = 0.99
#: Rows within this are likely to matter after the next change, so they join the fit at once.
NEAR_MARGIN = 1.15


class Params(NamedTuple):
    c: float
    gamma: float
    #: How many rows cross-validation had when it chose these; 0 for the defaults.
    tuned_on: int = 0


@dataclass(frozen=True)
class Svm:
    """decision(x) = sum_i weights[i] * exp(-gamma * |x - features[support[i]]|^2) + bias."""

    support: Ints
    weights: Floats
    bias: float
    params: Params

    def decide(self, kernel: Kernel, rows: Ints | None = None) -> Floats:
        """Score `rows`, or else every row, of the features that it was trained from."""
        return kernel.combine(self.support, self.weights, self.params.gamma, rows) + self.bias


def solve(
    inputs: Any,
    targets: Verdicts,
    all_targets: Verdicts,
    weights: Floats | None = None,
    **options: Any,
) -> SVC:
    """Classes weigh the same over `all_targets`, or a rare label's positives would be ignored."""
    yes, no = np.count_nonzero(all_targets == YES), np.count_nonzero(all_targets == NO)
    balance = {YES: (yes + no) / (2 * yes), NO: (yes + no) / (2 * no)}
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(class_weight=balance, **options).fit(inputs, targets, weights)


def fit_svm(
    kernel: Kernel,
    targets: Verdicts,
    params: Params,
    start: Svm | None = None,
    certainty: Floats | None = None,
) -> Svm:
    """`targets` has an entry for each row, and holds both classes. Zeros are left out.
    `certainty` weighs each row.

    Only support vectors and rows inside the margin shape an SVM. So, from an earlier model as
    `start`, this fits on those alone and adds rows until none is inside; and if none is to begin
    with, it returns `start` itself.
    """
    rows = np.flatnonzero(targets)
    if len(rows) > MAX_EXACT_ROWS:
        return Svm(*fit_reduced(kernel, targets, params.c, params.gamma, certainty), params)
    if start is None or start.params != params:
        return _fit_rows(kernel, rows, targets, params, certainty)
    chosen = np.zeros(len(targets), dtype=bool)
    chosen[start.support] = True
    svm, settled = start, np.array_equal(targets[start.support], np.sign(start.weights))
    settled &= certainty is None
    while True:
        margins = svm.decide(kernel, rows) * targets[rows]
        if settled and chosen[rows[margins < ON_MARGIN]].all():
            return svm
        chosen[rows[margins < NEAR_MARGIN]] = True
        subset = rows[chosen[rows]]
        both_classes = YES in targets[subset] and NO in targets[subset]
        if not both_classes:
            return _fit_rows(kernel, rows, targets, params, certainty)
        svm, settled = _fit_rows(kernel, subset, targets, params, certainty), True


def _fit_rows(
    kernel: Kernel, rows: Ints, targets: Verdicts, params: Params, certainty: Floats | None
) -> Svm:
    # BLAS builds the kernel matrix far faster than libsvm does.
    matrix, own = kernel.among(rows, params.gamma), None if certainty is None else certainty[rows]
    svc = solve(matrix, targets[rows], targets, own, C=params.c, kernel="precomputed")
    return Svm(rows[svc.support_], svc.dual_coef_[0], float(svc.intercept_[0]), params)
