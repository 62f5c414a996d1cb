"""The weighted two-class SVM, solved so that new weights start from the last answer.

A row costs P (1 - f)₊ + N (1 + f)₊, so it may count for both classes. Its coefficient
in f lies in [-N, P]. Below the corner P - N it pulls f towards 1, and above it towards
-1. The coefficients sum to 0, and at the optimum no row that can rise is pulled harder
than one that can fall.

The most violating rows are solved together by sequential minimal optimisation, with
the second-order choice of Fan, Chen and Lin (2005).
"""

import threading
import warnings
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from alphacut._jit import kernel
from alphacut._typing import Floats, Ints
from alphacut.engines.svm._kernel import Gram, KernelExpansion
from alphacut.engines.svm._primal import linear_coefficients

_WORKING_ROWS, _NEW_ROWS = 512, 256
_ROWS_FOR_EACH_SET = 16_384
_STEPS_A_SET = 20_000
_MOST_STEPS = 10_000_000
# Stands for the pull on a row that cannot move; fast arithmetic has no infinity.
_STUCK = 1e30


class Machine(NamedTuple):
    """A decision function, as the coefficients of rows, and its values at them."""

    rows: Ints
    coefficients: Floats
    intercept: float
    decisions: Floats


class Dual:
    """The coefficients of some rows of a Gram matrix, and their decision function."""

    def __init__(self, gram: Gram, rows: Ints, stop: threading.Event) -> None:
        self.rows, self.coefficients, self.intercept = rows, np.zeros(len(rows)), 0.0
        self._gram, self._stop = gram, stop
        self._expansion = gram.expansion(rows)
        self._working, self._block = rows[:0], np.empty((0, 0), np.float32)

    def decisions(self) -> Floats:
        """Return each row's decision value."""
        return self._expansion.at(slice(None)) + self.intercept

    def machine(self) -> Machine:
        """Return the answer, without the memory that solving takes."""
        return Machine(self.rows, self.coefficients, self.intercept, self.decisions())

    def resume(self, machine: Machine) -> None:
        """Start from an answer on some of the rows."""
        places = np.searchsorted(self.rows, machine.rows)
        if isinstance(self._expansion, KernelExpansion) and self._gram.whole is None:
            values = machine.decisions - machine.intercept
            self._expansion.resume(
                places, machine.coefficients, values, self._check_stop
            )
            self.coefficients[places] = machine.coefficients
        else:
            self._move(places, machine.coefficients)
        self.intercept = machine.intercept

    def _check_stop(self) -> None:
        if self._stop.is_set():
            raise CancelledError

    def _move(self, places: Ints, coefficients: Floats) -> None:
        """Set the coefficients of the rows at these places."""
        steps = coefficients - self.coefficients[places]
        self.coefficients[places] = coefficients
        moved = np.flatnonzero(steps)
        for start in range(0, len(moved), _WORKING_ROWS):
            self._check_stop()
            some = moved[start : start + _WORKING_ROWS]
            self._expansion.add(places[some], steps[some])

    def solve(self, positive: Floats, negative: Floats, tolerance: float) -> None:
        """Minimise half the squared norm of f plus the rows' costs, P and N."""
        everywhere = np.arange(len(self.rows))
        if not (positive.any() and negative.any()):
            self._move(everywhere, np.zeros(len(self.rows)))
            self.intercept = float(positive.any()) - float(negative.any())
            return
        if self._gram.is_narrow:
            points, costs = self._gram.points[self.rows], np.array([positive, negative])
            rounded = linear_coefficients(
                points, costs, self.coefficients, tolerance, self._check_stop
            )
            self._move(everywhere, rounded)
        self._move(everywhere, self._feasible(positive, negative))
        steps_left = max(_MOST_STEPS, 100 * len(self.rows))
        while True:
            rising, falling = self._pulls(self.coefficients, positive, negative)
            highest, lowest = rising.max(), falling.min()
            if highest - lowest < tolerance or steps_left <= 0:
                break
            # Solving a part in full is wasted while the rest is far off.
            slack = 0.1 * (highest - lowest) * (len(self.rows) > _WORKING_ROWS)
            for violators in self._violators(rising, falling):
                steps_left -= self._improve(
                    violators, positive, negative, max(slack, 0.9 * tolerance)
                )
        self.intercept = float(highest + lowest) / 2
        if steps_left <= 0:
            warnings.warn(
                "The SVM did not converge. Lower C.", ConvergenceWarning, stacklevel=2
            )

    def _pulls(
        self, coefficients: Floats, positive: Floats, negative: Floats
    ) -> Floats:
        pulls = np.empty((2, len(coefficients)))
        _fill_targets(coefficients, positive, negative, pulls)
        pulls -= self._expansion.at(slice(None))
        return pulls

    def _feasible(self, positive: Floats, negative: Floats) -> Floats:
        """Clip the coefficients, and let the rows that mind least restore their sum."""
        clipped = np.clip(self.coefficients, -negative, positive)
        excess = clipped.sum()
        if abs(excess) <= 1e-12 * np.abs(clipped).sum():
            return clipped
        rising, falling = self._pulls(clipped, positive, negative)
        order = np.argsort(falling if excess > 0 else -rising)
        ends = (-negative if excess > 0 else positive)[order]
        room = np.cumsum(np.abs(ends - clipped[order]))
        last = min(int(np.searchsorted(room, abs(excess))), len(room) - 1)
        clipped[order[: last + 1]] = ends[: last + 1]
        clipped[order[last]] += np.sign(excess) * max(room[last] - abs(excess), 0)
        return np.clip(clipped, -negative, positive)

    def _violators(self, rising: Floats, falling: Floats) -> list[Ints]:
        n_rows = len(rising)
        if n_rows <= _WORKING_ROWS:
            return [np.arange(n_rows)]
        # One scan of a long table serves several sets.
        n_sets = 1 + n_rows // _ROWS_FOR_EACH_SET
        half = n_sets * _NEW_ROWS // 2
        sides = []
        for order in (-rising, falling):
            worst = np.argpartition(order, half)[:half]
            sides.append(worst[np.argsort(order[worst])])
        return [
            np.union1d(sides[0][first::n_sets], sides[1][first::n_sets])
            for first in range(n_sets)
        ]

    def _improve(
        self, working: Ints, positive: Floats, negative: Floats, tolerance: float
    ) -> int:
        if len(working) < len(self.rows):
            # Rows on the margin hold the function in place, or it swings to and fro.
            last = np.setdiff1d(self._working, working, assume_unique=True)
            held, high, low = self.coefficients[last], positive[last], -negative[last]
            free = last[(low < held) & (held < high) & (held != low + high)]
            working = np.concatenate([working, free])[:_WORKING_ROWS]
        if not np.array_equal(working, self._working):
            self._working, self._block = working, self._gram.among(self.rows[working])
        coefficients = self.coefficients[working]
        n_steps = _optimise(
            self._block,
            positive[working],
            negative[working],
            coefficients,
            self._expansion.at(working),
            tolerance,
        )
        self._move(working, coefficients)
        return max(n_steps, _NEW_ROWS)


@kernel(inline="always")
def _targets(value: float, positive: float, negative: float) -> tuple[float, float]:
    """Return the decision values that a row wants, as it rises and as it falls."""
    corner = positive - negative
    rising = -_STUCK if value >= positive else 1.0 if value < corner else -1.0
    falling = _STUCK if value <= -negative else -1.0 if value > corner else 1.0
    return rising, falling


@kernel
def _fill_targets(
    coefficients: Floats, positive: Floats, negative: Floats, targets: Floats
) -> None:
    for row in range(len(coefficients)):
        targets[0, row], targets[1, row] = _targets(
            coefficients[row], positive[row], negative[row]
        )


@kernel(inline="always")
def _first_largest(values: Floats) -> np.int32:
    """Return the place of the largest value, if that is positive."""
    # Positive numbers are ordered as their bits, whose maximum is vectorised.
    bits, most = values.view(np.int32), np.int32(0)
    for place in range(len(bits)):
        most = np.int32(max(most, bits[place]))
    first = np.int32(len(bits) - 1)
    for place in range(len(bits)):
        first = np.int32(min(first, np.int32(place) if bits[place] == most else first))
    return first


@kernel(fastmath={"contract", "nsz", "nnan"})
def _optimise(
    gram: Floats,
    positive: Floats,
    negative: Floats,
    coefficients: Floats,
    values: Floats,
    tolerance: float,
) -> int:
    """Raise one coefficient and lower another until no pair gains; count the steps."""
    n = len(values)
    targets, scores = np.empty((2, n)), np.empty(n, np.float32)
    _fill_targets(coefficients, positive, negative, targets)
    rising, falling, diagonal = targets[0], targets[1], np.empty(n, np.float32)
    for row in range(n):
        diagonal[row] = gram[row, row]
    floor = -_STUCK
    for row in range(n):
        floor = max(floor, rising[row] - values[row] - 1)
    for n_steps in range(_STEPS_A_SET):
        for row in range(n):
            scores[row] = rising[row] - values[row] - floor
        up = int(_first_largest(scores))
        pull, of_up, n_violating = rising[up] - values[up], gram[up], 0
        for row in range(n):
            gap = np.float32(max(pull - falling[row] + values[row], 0.0))
            curvature = diagonal[up] + diagonal[row] - of_up[row] - of_up[row]
            scores[row] = gap * gap / max(curvature, np.float32(1e-12))
            n_violating += int(gap >= tolerance)
        if not n_violating:
            return n_steps
        down = int(_first_largest(scores))
        of_down, gain = gram[down], pull - falling[down] + values[down]
        curvature = float(diagonal[up]) + diagonal[down] - 2.0 * of_up[down]
        top = positive[up] - (negative[up] if rising[up] > 0 else 0.0)
        bottom = (positive[down] if falling[down] < 0 else 0.0) - negative[down]
        headroom, depth = top - coefficients[up], coefficients[down] - bottom
        step = min(gain / max(curvature, 1e-12), headroom, depth)
        coefficients[up] = top if step == headroom else coefficients[up] + step
        coefficients[down] = bottom if step == depth else coefficients[down] - step
        for row in (up, down):
            rising[row], falling[row] = _targets(
                coefficients[row], positive[row], negative[row]
            )
        for row in range(n):
            values[row] += step * (np.float64(of_up[row]) - np.float64(of_down[row]))
        floor = rising[down] - values[down] - 1
    return _STEPS_A_SET
