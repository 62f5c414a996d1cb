"""The linear hinge model, by coordinate ascent on its dual.

With class weights W (Eq. 22), a row's loss is the maximum over distributions q of
(q - W)·scores + 1 - Σ (q + W - 1)₊. So the dual has one vector a = q - W for each row,
the coefficients are -Σ cost·a·x, and the best a for one row is a simplex projection.
"""

from typing import Any

import numpy as np
from scipy import sparse

from alphacut._jit import kernel
from alphacut._progress import progress
from alphacut._typing import Floats, Ints
from alphacut.engines._row_span import squared_norms
from alphacut.labels import to_probabilities
from alphacut.losses import hinge_loss, host_cut_weights

_VISITS_A_ROW = 8
_WORK_AT_ONCE = 2**26
_HASTE = 5
# Classes that a sweep considers for a row, beyond the most that any row uses.
_SPARE_CLASSES = 6


def solve_hinge(
    features: Any,
    degrees: Floats,
    costs: Floats,
    start: Floats | None,
    max_iter: int,
    tol: float,
) -> tuple[Floats, int, bool]:
    """Minimise the optimistic loss from the scores `start`, or else the average loss.

    Returns classes × (features + 1) coefficients, the number of sweeps, and whether
    they brought the relative duality gap below `tol`.
    """
    vague = np.flatnonzero((degrees.sum(axis=1) > 1) & (start is not None))
    class_weights = to_probabilities(degrees)
    if start is not None:
        class_weights[vague] = host_cut_weights(-start[vague], degrees[vague], "min")
    dual = _Dual(features, degrees, class_weights)
    with progress("Fitting the linear model", None) as advance:
        for n_sweeps in range(1, max_iter + 1):
            gap, gain = dual.sweep(costs), 0.0
            if vague.size:
                losses, held = dual.losses[vague], dual.class_weights[vague]
                best = host_cut_weights(losses, dual.degrees[vague], "min")
                gain = (costs[vague] @ ((held - best) * losses)).sum() / dual.objective
                # Weights chosen from a fit that is far off can go round in circles.
                if gap < _HASTE * gain:
                    dual.class_weights[vague] = best
            if gap + gain < tol:
                return dual.coef, n_sweeps, True
            advance()
    return dual.coef, max_iter, False


class _Dual:
    """The dual variables, and the coefficients that they give.

    Of many classes, a row holds only its rivals: its candidates, those that it pushes
    against, and the highest of the rest. The others cannot change its loss.
    """

    def __init__(self, features: Any, degrees: Floats, class_weights: Floats) -> None:
        n_rows, n_features = features.shape
        self._features, self.degrees = features, degrees
        self.class_weights = np.ascontiguousarray(class_weights)
        if sparse.issparse(features):
            values, columns, starts = features.data, features.indices, features.indptr
        else:
            values, columns = features.ravel(), np.empty(0)
            starts = np.arange(n_rows + 1) * n_features
        self._norms = 1 + squared_norms(features)
        self._matrix = values, columns.astype(np.uint32), starts.astype(np.uint64)
        self._duals = np.zeros(class_weights.shape)
        self.coef = np.zeros((class_weights.shape[1], n_features + 1))
        self._rivals = np.tile(np.arange(len(self.coef)), (n_rows, 1))
        self._rng = np.random.default_rng(0)

    def _choose_rivals(self, scores: Floats) -> Floats:
        """Renew the rivals, and return their scores."""
        is_used = (self._duals != 0) | (self.degrees > 0)
        width = _SPARE_CLASSES + np.count_nonzero(is_used, axis=1).max()
        if is_used.shape[1] == len(self.coef) < 2 * width:
            return scores
        rows, places = np.nonzero(is_used)
        classes, priority = self._rivals[rows, places], np.negative(scores, order="C")
        priority[rows, classes] = -np.inf
        nearest = np.argpartition(priority, min(width, len(self.coef) - 1), axis=1)
        self._rivals = np.sort(nearest[:, :width], axis=1)
        moved = rows, (self._rivals[rows] == classes[:, None]).argmax(axis=1)
        held = self._duals, self.class_weights, self.degrees
        renewed = np.zeros((3, *self._rivals.shape))
        for old, new in zip(held, renewed, strict=True):
            new[moved] = old[rows, places]
        self._duals, self.class_weights, self.degrees = renewed
        return np.take_along_axis(scores, self._rivals, axis=1)

    def sweep(self, costs: Floats) -> float:
        """Improve every row, and return the duality gap over the objective."""
        work = (len(self._matrix[0]) + 20 * len(costs)) * self._rivals.shape[1]
        n_blocks = 1 + work // _WORK_AT_ONCE
        for block in range(n_blocks):
            _ascend(
                *self._matrix,
                self._norms,
                costs,
                self._rivals,
                self.class_weights,
                self._duals,
                self.coef,
                np.arange(block, len(costs), n_blocks),
                self._rng.integers(2**62),
            )
        scores = self._features @ self.coef[:, :-1].T
        scores += self.coef[:, -1]
        self.losses = hinge_loss(np.asfortranarray(self._choose_rivals(scores)))[0]
        penalty = np.vdot(self.coef, self.coef) / 2
        self.objective = (costs @ (self.class_weights * self.losses)).sum() + penalty
        overlap = np.maximum(self._duals + 2 * self.class_weights - 1, 0)
        bound = costs.sum() - (costs @ overlap).sum() - penalty
        return 1 - bound / self.objective


@kernel(fastmath={"reassoc", "contract"})
def _ascend(
    values: Floats,
    columns: Ints,
    starts: Ints,
    norms: Floats,
    costs: Floats,
    rivals: Ints,
    class_weights: Floats,
    duals: Floats,
    coef: Floats,
    rows: Ints,
    seed: int,
) -> None:
    """Visit the rows in random order, then again those that moved, and so on.

    The matrix is in CSR form; dense rows have no `columns`. The columns of
    `class_weights` and `duals` are each row's `rivals`.
    """
    n_classes, last = rivals.shape[1], coef.shape[1] - 1
    target = np.empty(n_classes)
    state, n_moving, visits_left = np.uint64(seed), len(rows), _VISITS_A_ROW * len(rows)
    while n_moving and visits_left > 0:
        visits_left -= n_moving
        n_moved = 0
        for place in range(n_moving):
            state = state * np.uint64(6364136223846793005) + np.uint64(1)
            drawn = place + np.int64(state >> np.uint64(33)) % (n_moving - place)
            row, rows[drawn] = rows[drawn], rows[place]
            start, length = starts[row], starts[row + 1] - starts[row]
            stride = 1 / (costs[row] * norms[row])
            for k in range(n_classes):
                own = np.uint64(rivals[row, k])
                score = coef[own, last]
                if len(columns):
                    for entry in range(length):
                        score += (
                            coef[own, columns[start + entry]] * values[start + entry]
                        )
                else:
                    for entry in range(length):
                        score += coef[own, entry] * values[start + entry]
                target[k] = class_weights[row, k] + duals[row, k] + stride * score
            _settle(target, class_weights, row, stride)
            moved = False
            for k in range(n_classes):
                step = target[k] - class_weights[row, k] - duals[row, k]
                if abs(step) < 1e-14:
                    continue
                moved = True
                duals[row, k] += step
                step *= costs[row]
                own = np.uint64(rivals[row, k])
                coef[own, last] -= step
                if len(columns):
                    for entry in range(length):
                        coef[own, columns[start + entry]] -= (
                            step * values[start + entry]
                        )
                else:
                    for entry in range(length):
                        coef[own, entry] -= step * values[start + entry]
            if moved:
                rows[n_moved] = row
                n_moved += 1
        n_moving = n_moved


@kernel(inline="always")
def _settle(target: Floats, class_weights: Floats, row: int, stride: float) -> None:
    """Make `target` the q that minimises ½|q - target|² + stride·Σ(q + W - 1)₊.

    Only one class can pass its corner at 1 - W: it ends below it, above it or on it.
    """
    top = 0
    for k in range(1, len(target)):
        if target[k] + class_weights[row, k] > target[top] + class_weights[row, top]:
            top = k
    wanted, corner = target[top], 1 - class_weights[row, top]
    target[top] = -np.inf
    level = _water_level(target, 1 - corner)
    if corner <= wanted - level <= corner + stride:
        target[top] = corner + level
    else:
        target[top] = wanted if wanted - level < corner else wanted - stride
        level = _water_level(target, 1.0)
    for k in range(len(target)):
        target[k] = max(target[k] - level, 0.0)


@kernel(inline="always")
def _water_level(heights: Floats, volume: float) -> float:
    """Return the level above which the heights sum to `volume` (Michelot's method)."""
    level, n_before = -np.inf, len(heights) + 1
    for k in range(len(heights)):
        level = max(level, heights[k] - volume)
    while True:
        total, n_above = 0.0, 0
        for k in range(len(heights)):
            total += heights[k] if heights[k] > level else 0.0
            n_above += heights[k] > level
        if not 0 < n_above < n_before:
            return level
        level, n_before = (total - volume) / n_above, n_above
