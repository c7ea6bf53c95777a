"""An SVM whose support is a fixed number of its rows, so that its cost is linear in them.

It minimises the squared hinge loss in the primal, by L-BFGS.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from pipeline.arrays import NO, YES, Floats, Ints, Verdicts
from pipeline.kernel import Kernel, rbf

#: Of each class: the rows that are the support, and the most that are trained on.
SUPPORT_EACH, MAX_EACH = 500, 30_000
#: The curvature is estimated from this many rows, to make the problem round.
CURVATURE_ROWS = 3000
MAX_STEPS, TOLERANCE, JITTER = 60, 1e-4, 1e-3


def fit_reduced(
    kernel: Kernel, targets: Verdicts, c: float, gamma: float, certainty: Floats | None
) -> tuple[Ints, Floats, float]:
    """The support, its weights and the bias. The arguments are as for `fit_svm`."""
    order = np.random.default_rng(0).permutation(len(targets))
    classes = [order[targets[order] == side] for side in (YES, NO)]
    fewest = min(SUPPORT_EACH, *map(len, classes))
    # A class with too few rows leaves its places to the other.
    support = np.concatenate([members[: 2 * SUPPORT_EACH - fewest] for members in classes])
    kept = [members[:MAX_EACH] for members in classes]
    rows, each = np.concatenate(kept), np.count_nonzero(targets) / 2
    costs = np.concatenate([np.full(len(members), c * each / len(members)) for members in kept])
    costs *= 1 if certainty is None else certainty[rows]

    design = np.ones((len(rows), len(support) + 1), np.float32)
    design[:, 1:] = rbf(kernel.features[rows], kernel.features[support], gamma)
    penalty = np.pad(kernel.among(support, gamma), (1, 0)) + JITTER * np.eye(len(support) + 1)
    step = max(1, len(rows) // CURVATURE_ROWS)
    sample = design[::step] * np.sqrt(step * costs[::step, None])
    root, signs = cholesky(penalty + sample.T @ sample), targets[rows]

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = solve_triangular(root, point, check_finite=False)
        short = np.maximum(1 - signs * (design @ weights.astype(np.float32)), 0)
        pulled = penalty @ weights
        slope = pulled - (costs * short * signs).astype(np.float32) @ design
        value = (weights @ pulled + costs @ short**2) / 2
        return value, solve_triangular(root, slope, trans="T", check_finite=False)

    options = {"maxiter": MAX_STEPS, "ftol": TOLERANCE}
    best = minimize(loss, np.zeros(len(root)), jac=True, method="L-BFGS-B", options=options).x
    weights = solve_triangular(root, best)
    return support, weights[1:], float(weights[0])
