"""The linear SVM of few features, by Newton's method on an augmented Lagrangian.

With few features the dual is flat in most directions, and steps in two coefficients
crawl. Here each hinge is rounded around the share of its cost that it pulled with in
the last round, which makes a smooth problem in the vector alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse

from alphacut._jit import kernel
from alphacut._typing import Floats
from alphacut.engines._row_span import inner_products

_NARROWING = 3
_MOST_ROUNDS, _MOST_STEPS = 12, 50


def linear_coefficients(
    points: Any,
    costs: Floats,
    start: Floats,
    tolerance: float,
    check_stop: Callable[[], None],
) -> Floats:
    """Return the rows' coefficients for costs P and N, going on from `start`."""
    ones = np.ones((len(start), 1))
    is_sparse = sparse.issparse(points)
    points = sparse.hstack([points, ones], "csr") if is_sparse else np.c_[points, ones]
    vector, penalised = start @ points, np.ones(points.shape[1])
    penalised[-1] = 0
    pulled = np.clip([costs[1] + start, costs[0] - start], 0, costs)
    centres = np.divide(pulled, costs, out=np.zeros_like(costs), where=costs > 0)
    shares, (coefficients, curvatures) = np.empty((2, *costs.shape))

    def slope(length: float) -> float:
        moved = values + length * change
        _pull(moved, costs, centres, width, shares, coefficients, curvatures)
        return (penalised * (vector + length * step)) @ step - coefficients @ change

    width = 1.0
    for _ in range(_MOST_ROUNDS):
        values = points @ vector
        _pull(values, costs, centres, width, shares, coefficients, curvatures)
        for _ in range(_MOST_STEPS):
            check_stop()
            rows = np.flatnonzero(curvatures)
            hessian = inner_products(points[rows].T * np.sqrt(curvatures[rows]))
            hessian += np.diag(penalised + 1e-10 * (hessian.diagonal() + 1))
            descent = coefficients @ points - penalised * vector
            step = linalg.lapack.dposv(hessian, descent)[1]
            change, gain, length = points @ step, descent @ step, 1.0
            # If the same rows bend after a whole step, that step was exact.
            overshoot = slope(length)
            is_exact = np.array_equal(rows, np.flatnonzero(curvatures))
            if overshoot > 0.1 * gain > 1e-20 and slope(0) < 0:
                length = optimize.brentq(slope, 0, 1, rtol=0.1)
                is_exact = False
                slope(length)
            vector += length * step
            values += length * change
            if is_exact:
                break
        if width * np.abs(shares - centres)[costs > 0].max() < tolerance / 2:
            break
        centres[:], width = shares, width / _NARROWING
    return coefficients


@kernel(fastmath={"contract", "nsz", "nnan"})
def _pull(
    values: Floats,
    costs: Floats,
    centres: Floats,
    width: float,
    shares: Floats,
    slopes: Floats,
    curvatures: Floats,
) -> None:
    """Fill in how fast each row's loss falls as its value rises, and how that bends."""
    slopes[:] = curvatures[:] = 0
    for side, sign in ((0, 1.0), (1, -1.0)):
        cost, centre, share = costs[side], centres[side], shares[side]
        for row in range(len(values)):
            wanted = centre[row] + (1 - sign * values[row]) * (1 / width)
            share[row] = min(max(wanted, 0.0), 1.0)
            slopes[row] += sign * cost[row] * share[row]
            curvatures[row] += cost[row] * (1 / width) if wanted == share[row] else 0.0
