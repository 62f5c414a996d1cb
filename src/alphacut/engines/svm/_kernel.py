"""An SVM's kernel, and weighted sums of it over training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from alphacut._errors import InputError
from alphacut._jit import kernel
from alphacut._typing import Floats, Ints
from alphacut.engines._exp import exp, exp_single
from alphacut.engines._row_span import squared_norms

# Single-precision values, for the matrix that all pairs share and for a pair's own.
_SHARED_CELLS, _CACHED_CELLS = 2**26, 2**25
# With fewer features, computing a value is as quick as looking it up.
_COSTLY_FEATURES = 32
# A linear kernel of fewer features is solved for its vector.
_NARROW = 500
_CELLS_AT_ONCE = 2**17
_LARGEST = 1e36


@dataclass(frozen=True)
class Kernel:
    """A kernel function, with the parameters of `sklearn.svm.SVC`."""

    name: str
    gamma: float
    degree: int = 3
    coef0: float = 0.0

    def apply(self, products: Floats, left: Floats, right: Floats, out: Floats) -> None:
        """Turn inner products into the kernel, given both sides' squared norms."""
        if self.name == "rbf":
            _radial(products, left, right, float(self.gamma), out)
        elif self.name == "poly":
            bases = self.gamma * products + self.coef0
            if np.abs(bases).max(initial=0) > _LARGEST ** (1 / self.degree):
                raise InputError(
                    "The polynomial kernel overflows. Lower degree or gamma."
                )
            out[:] = bases**self.degree
        elif self.name == "sigmoid":
            out[:] = np.tanh(self.gamma * products + self.coef0)
        else:
            out[:] = products


class Columns:
    """Dense or sparse points, laid out to meet many rows in a kernel."""

    def __init__(self, points: Any, function: Kernel) -> None:
        self._function = function
        self._norms = squared_norms(points)
        self._transposed = points.T.tocsr() if sparse.issparse(points) else points.T
        # Wide points must be read for enough rows at once to be worth the reading.
        self.step = max(
            _CELLS_AT_ONCE // max(len(self._norms), 1), min(points.shape[1], 256), 16
        )

    def against(self, rows: Any, out: Floats) -> Floats:
        """Fill `out` with the kernel of rows × points, in its own precision."""
        norms = squared_norms(rows)
        for start in range(0, len(out), self.step):
            block = slice(start, start + self.step)
            products = rows[block] @ self._transposed
            if sparse.issparse(products):
                products = products.toarray()
            self._function.apply(
                np.ascontiguousarray(products), norms[block], self._norms, out[block]
            )
        return out

    def sums(self, rows: Any, coefficients: Any) -> Floats:
        """Return kernel(rows, points) @ coefficients, a block of rows at a time."""
        sums = np.empty((rows.shape[0], *coefficients.shape[1:]))
        values = np.empty((min(self.step, len(sums)), len(self._norms)))
        for start in range(0, len(sums), self.step):
            block = rows[start : start + self.step]
            filled = self.against(block, values[: block.shape[0]])
            sums[start : start + self.step] = filled @ coefficients
        return sums


class Gram:
    """The kernel among the training rows, held whole if that is worth the memory."""

    def __init__(self, points: Any, function: Kernel) -> None:
        self.points, self.function = points, function
        n_rows, n_features = points.shape
        self.whole: Floats | None = None
        is_costly = sparse.issparse(points) or n_features > _COSTLY_FEATURES
        self.is_narrow = function.name == "linear" and n_features < min(
            n_rows / 2, _NARROW
        )
        if not self.is_narrow and n_rows**2 <= (_SHARED_CELLS if is_costly else 2**20):
            self.whole = self.among(np.arange(n_rows))

    def among(self, rows: Ints) -> Floats:
        """Return the kernel of some rows with each other."""
        out = np.empty((len(rows), len(rows)), np.float32)
        if self.whole is None:
            points = self.points[rows]
            return Columns(points, self.function).against(points, out)
        _gather(self.whole, rows, out)
        return out

    def expansion(self, rows: Ints) -> "LinearExpansion | KernelExpansion":
        """Return the function 0, to be followed at these rows."""
        if self.function.name == "linear" and self.whole is None:
            return LinearExpansion(self.points[rows])
        return KernelExpansion(self, rows)


class LinearExpansion:
    """A weighted sum of inner products, kept as one vector."""

    def __init__(self, points: Any) -> None:
        self._points, self._vector = points, np.zeros(points.shape[1])

    def add(self, places: Ints, steps: Floats) -> None:
        """Raise the coefficients of the rows at these places."""
        self._vector += steps @ self._points[places]

    def at(self, places: Ints | slice) -> Floats:
        """Return the sum's values."""
        return self._points[places] @ self._vector


class KernelExpansion:
    """A weighted sum of kernels, kept as its values, with the kernel's latest rows."""

    def __init__(self, gram: Gram, rows: Ints) -> None:
        self._gram, self._rows = gram, rows
        self._values = np.zeros(len(rows))
        if gram.whole is None:
            self._columns = Columns(gram.points[rows], gram.function)
            n_slots = min(_CACHED_CELLS // max(len(rows), 1), len(rows))
            self._cache = np.empty((n_slots, len(rows)), np.float32)
            self._slots = np.full(len(rows), -1)
            self._owners, self._next = np.full(n_slots, -1), 0

    def add(self, places: Ints, steps: Floats) -> None:
        """Raise the coefficients of the rows at these places."""
        if (whole := self._gram.whole) is not None:
            everywhere = np.zeros(len(whole))
            _add_rows(whole, self._rows[places], steps, everywhere)
            self._values += everywhere[self._rows]
            return
        is_held = self._slots[places] >= 0
        held = self._slots[places[is_held]]
        _add_rows(self._cache, held, steps[is_held], self._values)
        places, steps = places[~is_held], steps[~is_held]
        while len(places):
            n = min(len(places), self._columns.step, len(self._cache) - self._next)
            _add_rows(self._cache, self._fetch(places[:n]), steps[:n], self._values)
            places, steps = places[n:], steps[n:]

    def resume(
        self,
        places: Ints,
        coefficients: Floats,
        values: Floats,
        check_stop: Callable[[], None],
    ) -> None:
        """Become a sum over these places, whose values there are known."""
        used, points = np.flatnonzero(coefficients), self._gram.points
        support = Columns(points[self._rows[places[used]]], self._gram.function)
        others = np.delete(np.arange(len(self._rows)), places)
        for some in np.array_split(others, 1 + len(others) // 512):
            check_stop()
            self._values[some] = support.sums(
                points[self._rows[some]], coefficients[used]
            )
        self._values[places] = values

    def _fetch(self, places: Ints) -> Ints:
        """Compute rows of the kernel in place of the oldest, and return their slots."""
        span = slice(self._next, self._next + len(places))
        evicted = self._owners[span]
        self._slots[evicted[evicted >= 0]] = -1
        self._slots[places] = np.arange(span.start, span.stop)
        self._owners[span] = places
        self._columns.against(self._gram.points[self._rows[places]], self._cache[span])
        self._next = span.stop % len(self._cache)
        return self._slots[places]

    def at(self, places: Ints | slice) -> Floats:
        """Return the sum's values."""
        return self._values[places].copy()


@kernel(fastmath={"contract", "nsz", "nnan"})
def _radial(
    products: Floats, left: Floats, right: Floats, gamma: float, out: Floats
) -> None:
    for row in range(len(out)):
        source, target, norm = products[row], out[row], left[row]
        for column in range(len(target)):
            exponent = gamma * (2 * source[column] - norm - right[column])
            target[column] = (
                exp(exponent) if out.itemsize == 8 else exp_single(exponent)
            )


@kernel
def _gather(matrix: Floats, rows: Ints, out: Floats) -> None:
    for row in range(len(rows)):
        source = matrix[rows[row]]
        for column in range(len(rows)):
            out[row, column] = source[np.uint64(rows[column])]


@kernel(fastmath={"contract"})
def _add_rows(matrix: Floats, rows: Ints, weights: Floats, total: Floats) -> None:
    for place in range(len(rows)):
        source, weight = matrix[rows[place]], weights[place]
        for column in range(len(total)):
            total[column] += weight * source[column]
