"""A linear fit around each query, with far rows discounted or widened.

Training rows are held by column, so that the inner loops run in SIMD. The kernels use
plain loops and the caller's memory, which compile five times faster than array code.
"""

import math
from typing import NamedTuple

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Array, Floats
from alphacut.losses import beyond_core

DISCOUNTS = ("weights", "interval", "triangle")
# The slopes' ridge, per unit of the rows' total weight, and the pull toward the start.
_RIDGE, _ANCHOR = 1e-6, 1e-3
_MOST_STEPS = 30
_TOLERANCE = 1e-3
_CACHED_ROWS = 256

_loop = kernel(fastmath={"reassoc", "contract", "nsz"}, _nrt=False)


class LocalRows(NamedTuple):
    """Standardised training rows, one to a column.

    `columns` holds the features, then ones.
    `labels` holds the lower and upper ends and the two spreads, and `middles` a finite
    value in each label.
    """

    columns: Floats
    labels: Floats
    weights: Floats
    middles: Floats

    @classmethod
    def of(cls, points: Floats, labels: Floats, weights: Floats) -> "LocalRows":
        """Lay out rows × features `points`, which all have a finite end."""
        middles = np.mean(labels[:2], axis=0, where=np.isfinite(labels[:2]))
        columns = np.vstack([points.T, np.ones(len(points))])
        return cls(np.ascontiguousarray(columns), labels, weights, middles)

    def lines(self, closeness: Floats, discount: str) -> Floats:
        """Return slopes and an intercept for each row of queries × rows `closeness`."""
        size, n_rows = self.columns.shape
        lines = np.empty((len(closeness), size))
        is_exact = np.array_equal(*self.labels[:2]) and not self.labels[2:].any()
        _fit_lines(
            self,
            closeness,
            (float(discount == "interval"), float(discount == "triangle")),
            discount != "weights" or not is_exact,
            _Scratch(
                np.empty((size, n_rows)),
                np.empty((4, n_rows)),
                np.empty((4, n_rows)),
                np.empty(n_rows + 1, np.uint32),
                np.empty((2, size, size)),
                np.empty((3, size)),
            ),
            lines,
        )
        return lines


class _Scratch(NamedTuple):
    missed: Floats
    labels: Floats
    by_row: Floats
    rows: Array
    systems: Floats
    vectors: Floats


@_loop
def _fit_lines(
    data: LocalRows,
    closeness: Floats,
    widening: tuple[float, float],
    descends: bool,
    scratch: _Scratch,
    lines: Floats,
) -> None:
    size, n_rows = lines.shape[1], len(data.weights)
    masses, reach, labels = scratch.by_row[0], scratch.by_row[1], scratch.labels
    system, pull = scratch.systems[0], scratch.systems[1]
    core, tail = widening
    for query in range(len(lines)):
        near = closeness[query]
        for row in range(n_rows):
            masses[row] = data.weights[row] * near[row]
        _gram(data.columns, masses, n_rows, system)
        for a in range(size - 1):
            system[a, a] += _RIDGE * system[size - 1, size - 1]
        for a in range(size):
            for b in range(size):
                pull[a, b] = _ANCHOR * system[max(a, b), min(a, b)]
        for row in range(n_rows):
            masses[row] *= data.middles[row]
        for a in range(size):
            lines[query, a] = _dot(data.columns[a], masses, n_rows)
        _factorise(system)
        _solve(system, lines[query])
        if not descends:
            continue
        for row in range(n_rows):
            reach[row] = 1 / (near[row] + 1e-100) - 1
            masses[row] = data.weights[row] * (1.0 if core + tail else near[row])
        for part in range(4):
            share = -core if part == 0 else core if part == 1 else tail
            given, wide = data.labels[part], labels[part]
            for row in range(n_rows):
                wide[row] = given[row] + share * reach[row]
        _descend(data.columns, masses, scratch, lines[query])


@_loop
def _dot(first: Floats, second: Floats, count: int) -> float:
    total = 0.0
    for row in range(count):
        total += first[row] * second[row]
    return total


@_loop
def _gram(columns: Floats, masses: Floats, count: int, gram: Floats) -> None:
    """Fill the lower triangle from the first `count` rows, 3 × 3 sums at a time."""
    last = len(columns) - 1
    for a in range(len(gram)):
        for b in range(len(gram)):
            gram[a, b] = 0
    for first in range(0, count, _CACHED_ROWS):
        end = min(first + _CACHED_ROWS, count)
        mass = masses[first:end]
        for a in range(0, last + 1, 3):
            a0, a1 = columns[a][first:end], columns[min(a + 1, last)][first:end]
            a2 = columns[min(a + 2, last)][first:end]
            for b in range(0, a + 1, 3):
                b0, b1 = columns[b][first:end], columns[min(b + 1, last)][first:end]
                b2 = columns[min(b + 2, last)][first:end]
                s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
                for row in range(len(mass)):
                    u, v, w = (
                        mass[row] * a0[row],
                        mass[row] * a1[row],
                        mass[row] * a2[row],
                    )
                    x, y, z = b0[row], b1[row], b2[row]
                    s00, s01, s02 = s00 + u * x, s01 + u * y, s02 + u * z
                    s10, s11, s12 = s10 + v * x, s11 + v * y, s12 + v * z
                    s20, s21, s22 = s20 + w * x, s21 + w * y, s22 + w * z
                sums = (s00, s01, s02, s10, s11, s12, s20, s21, s22)
                for place in range(9):
                    i, j = a + place // 3, b + place % 3
                    if j <= i <= last:
                        gram[i, j] += sums[place]


@_loop
def _factorise(system: Floats) -> None:
    """Replace a lower triangle by its Cholesky factor."""
    for a in range(len(system)):
        for b in range(a):
            system[a, b] = (system[a, b] - _dot(system[a], system[b], b)) / system[b, b]
        rest = system[a, a] - _dot(system[a], system[a], a)
        system[a, a] = math.sqrt(max(rest, 1e-13 * system[a, a]))


@_loop
def _solve(factor: Floats, vector: Floats) -> None:
    for a in range(len(vector)):
        vector[a] = (vector[a] - _dot(factor[a], vector, a)) / factor[a, a]
    for a in range(len(vector) - 1, -1, -1):
        vector[a] /= factor[a, a]
        for b in range(a):
            vector[b] -= factor[a, b] * vector[a]


@_loop
def _descend(columns: Floats, masses: Floats, scratch: _Scratch, line: Floats) -> None:
    """Minimise the optimistic squared loss by Newton's method.

    Wide intervals leave many lines tied, so a weak pull picks one near the start. The
    curvature is the costly part, and is kept while the steps shrink quickly.
    """
    size, gradients = len(line), scratch.by_row[3]
    system, pull = scratch.systems[0], scratch.systems[1]
    start, step, pulled = scratch.vectors[0], scratch.vectors[1], scratch.vectors[2]
    for a in range(size):
        start[a] = line[a]
    least, length, previous, is_stale = math.inf, 1.0, math.inf, True
    for _ in range(_MOST_STEPS):
        cost = _risk(columns, masses, line, scratch)
        for a in range(size):
            pulled[a] = 0
            for b in range(size):
                pulled[a] += pull[a, b] * (line[b] - start[b])
            cost += pulled[a] * (line[a] - start[a])
        if cost > least:
            length, is_stale = length / 2, True
            for a in range(size):
                line[a] += length * step[a]
            continue
        least, length = cost, 1.0
        if is_stale:
            _curve(columns, scratch)
        for a in range(size):
            step[a] = 2 * pulled[a] + _dot(columns[a], gradients, len(gradients))
        _solve(system, step)
        largest = 0.0
        for a in range(size):
            line[a] -= step[a]
            largest = max(largest, abs(step[a]))
        if largest < _TOLERANCE:
            return
        previous, is_stale = largest, largest > min(previous / 3, 0.1)


@_loop
def _risk(columns: Floats, masses: Floats, line: Floats, scratch: _Scratch) -> float:
    """Return a line's loss, and leave each row's two derivatives in the scratch."""
    fitted, hessians, gradients = (
        scratch.by_row[1],
        scratch.by_row[2],
        scratch.by_row[3],
    )
    lower, upper = scratch.labels[0], scratch.labels[1]
    below, above = scratch.labels[2], scratch.labels[3]
    for row in range(len(fitted)):
        fitted[row] = line[len(line) - 1]
    for a in range(len(line) - 1):
        slope, column = line[a], columns[a]
        for row in range(len(fitted)):
            fitted[row] += slope * column[row]
    cost = 0.0
    for row in range(len(fitted)):
        under, over = lower[row] - fitted[row], fitted[row] - upper[row]
        low, high, mass = below[row], above[row], masses[row]
        distance = max(under, over, 0.0)
        loss, gradient, hessian = beyond_core(distance, high if over > 0 else low, True)
        cost += mass * loss
        gradients[row] = mass * (gradient if over > 0 else -gradient)
        hessians[row] = mass * hessian if distance > 0 else 0.0
    return cost


@_loop
def _curve(columns: Floats, scratch: _Scratch) -> None:
    """Factorise the loss's curvature, which only the missed rows add to."""
    hessians, rows, missed = scratch.by_row[2], scratch.rows, scratch.missed
    system, pull = scratch.systems[0], scratch.systems[1]
    count = 0
    for row in range(len(hessians)):
        hessian = hessians[row]
        rows[count], hessians[count] = row, hessian
        count += hessian > 0
    for a in range(len(missed)):
        source, target = columns[a], missed[a]
        for place in range(count):
            target[place] = source[rows[place]]
    _gram(missed, hessians, count, system)
    for a in range(len(system)):
        for b in range(a + 1):
            system[a, b] += 2 * pull[a, b]
    _factorise(system)
