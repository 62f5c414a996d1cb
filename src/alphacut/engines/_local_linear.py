"""A linear fit around each query, with far rows discounted or widened.

Training rows are held by column, so that the inner loops run in SIMD. The kernels use
plain loops and the caller's memory, which compile five times faster than array code.
"""

import math
from typing import NamedTuple

import numpy as np

from alphacut._jit import kernel
from alphacut._typing import Array, Floats
from alphacut.losses._interval import beyond_core

DISCOUNTS = ("weights", "interval", "triangle")
# The slopes' ridge, per unit of the rows' total weight, and the pull toward the start.
_RIDGE, _ANCHOR = 1e-6, 1e-3
_MOST_STEPS = 30
_TOLERANCE = 1e-3

_loop = kernel(fastmath={"reassoc", "contract", "nsz"})


class LocalRows(NamedTuple):
    """Standardised training rows, one to a column.

    `columns` holds the features, then ones, then a finite value in each label.
    `labels` holds the lower and upper ends and the two spreads.
    """

    columns: Floats
    labels: Floats
    weights: Floats

    @classmethod
    def of(cls, points: Floats, labels: Floats, weights: Floats) -> "LocalRows":
        """Lay out rows × features `points`, which all have a finite end."""
        middles = np.mean(labels[:2], axis=0, where=np.isfinite(labels[:2]))
        columns = np.vstack([points.T, np.ones(len(points)), middles])
        return cls(np.ascontiguousarray(columns), labels, weights)

    def lines(self, closeness: Floats, discount: str) -> Floats:
        """Return slopes and an intercept for each row of queries × rows `closeness`."""
        size, n_rows = self.columns.shape
        lines = np.empty((len(closeness), size - 1))
        is_exact = np.array_equal(*self.labels[:2]) and not self.labels[2:].any()
        _fit_lines(
            self,
            closeness,
            (float(discount == "interval"), float(discount == "triangle")),
            discount != "weights" or not is_exact,
            _Scratch(
                np.empty((size, n_rows)),
                np.empty((4, n_rows)),
                np.empty((3, n_rows)),
                np.empty(n_rows + 1, np.uint32),
                np.empty((2, size, size)),
                np.empty((3, size - 1)),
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
    masses, labels = scratch.by_row[0], scratch.labels
    system, pull = scratch.systems[0], scratch.systems[1]
    core, tail = widening
    for query in range(len(lines)):
        near = closeness[query]
        for row in range(n_rows):
            masses[row] = data.weights[row] * near[row]
        _gram(data.columns, masses, n_rows, scratch.by_row[1], system)
        for a in range(size - 1):
            system[a, a] += _RIDGE * system[size - 1, size - 1]
        for a in range(size):
            for b in range(size):
                pull[a, b] = _ANCHOR * system[max(a, b), min(a, b)]
        _solve(system, lines[query])
        if not descends:
            continue
        for part in range(4):
            share = -core if part == 0 else core if part == 1 else tail
            given, wide = data.labels[part], labels[part]
            for row in range(n_rows):
                wide[row] = given[row] + share * (1 / (near[row] + 1e-100) - 1)
        _descend(
            data.columns, data.weights if core + tail else masses, scratch, lines[query]
        )


@_loop
def _gram(
    columns: Floats, masses: Floats, count: int, scaled: Floats, gram: Floats
) -> None:
    """Fill the lower triangle. Its last row is the right-hand side of the rest."""
    for b in range(len(columns) - 1):
        first = columns[b]
        for row in range(count):
            scaled[row] = masses[row] * first[row]
        for a in range(b, len(columns)):
            second, total = columns[a], 0.0
            for row in range(count):
                total += scaled[row] * second[row]
            gram[a, b] = total


@_loop
def _solve(system: Floats, solution: Floats) -> None:
    """Solve what `_gram` wrote by Cholesky's method, in place."""
    size = len(solution)
    for a in range(size + 1):
        for b in range(min(a + 1, size)):
            rest = system[a, b]
            for c in range(b):
                rest -= system[a, c] * system[b, c]
            if a == b:
                system[a, a] = math.sqrt(max(rest, 1e-13 * system[a, a]))
            else:
                system[a, b] = rest / system[b, b]
    for a in range(size - 1, -1, -1):
        rest = system[size, a]
        for b in range(a + 1, size):
            rest -= system[b, a] * solution[b]
        solution[a] = rest / system[a, a]


@_loop
def _descend(columns: Floats, masses: Floats, scratch: _Scratch, line: Floats) -> None:
    """Minimise the optimistic squared loss by Newton's method, on the missed rows.

    Wide intervals leave many lines tied, so a weak pull picks one near the start.
    """
    size, missed, rows = len(line), scratch.missed, scratch.rows
    system, pull = scratch.systems[0], scratch.systems[1]
    start, step, pulled = scratch.vectors[0], scratch.vectors[1], scratch.vectors[2]
    for a in range(size):
        start[a] = line[a]
    least, length = math.inf, 1.0
    for _ in range(_MOST_STEPS):
        cost, count = _misses(columns, masses, line, scratch)
        for a in range(size):
            pulled[a] = 0
            for b in range(size):
                pulled[a] += pull[a, b] * (line[b] - start[b])
            cost += pulled[a] * (line[a] - start[a])
        if cost > least:
            length /= 2
            for a in range(size):
                line[a] += length * step[a]
            continue
        least, length = cost, 1.0
        for a in range(size):
            source, target = columns[a], missed[a]
            for place in range(count):
                target[place] = source[rows[place]]
        _gram(missed, scratch.by_row[2], count, scratch.by_row[1], system)
        for a in range(size):
            system[size, a] += 2 * pulled[a]
            for b in range(a + 1):
                system[a, b] += 2 * pull[a, b]
        _solve(system, step)
        largest = 0.0
        for a in range(size):
            line[a] -= step[a]
            largest = max(largest, abs(step[a]))
        if largest < _TOLERANCE:
            return


@_loop
def _misses(
    columns: Floats, masses: Floats, line: Floats, scratch: _Scratch
) -> tuple[float, int]:
    """List the rows that a line misses, with their curvatures and Newton's targets."""
    fitted, bends, rows = scratch.by_row[1], scratch.by_row[2], scratch.rows
    labels, targets = scratch.labels, scratch.missed[len(line)]
    lower, upper = labels[0], labels[1]
    for row in range(len(fitted)):
        fitted[row] = line[len(line) - 1]
    for a in range(len(line) - 1):
        slope, column = line[a], columns[a]
        for row in range(len(fitted)):
            fitted[row] += slope * column[row]
    count, cost = 0, 0.0
    for row in range(len(fitted)):
        rows[count] = row
        count += (fitted[row] < lower[row]) | (fitted[row] > upper[row])
    for place in range(count):
        row = rows[place]
        under, over = lower[row] - fitted[row], fitted[row] - upper[row]
        side = int(over > under)
        loss, slope, bend = beyond_core(max(under, over), labels[2 + side, row], True)
        cost += masses[row] * loss
        bends[place] = masses[row] * bend
        targets[place] = (2 * side - 1) * slope / (bend + 1e-300)
    return cost, count
