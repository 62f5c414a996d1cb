"""Numbers that are known only roughly: intervals, triangles and trapezoids."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alphacut._errors import InputError, RowError
from alphacut._frames import as_pandas
from alphacut._limits import MAX_MAGNITUDE
from alphacut._typing import Bools, Floats, Ints
from alphacut.labels._interval_notation import (
    read_intervals,
    write_interval,
    write_number,
)
from alphacut.labels._rows import LabelRows


class Intervals(LabelRows):
    """Numeric targets, each known to lie in an interval or a trapezoid.

    Parameters
    ----------
    lower, upper : array-like of shape (n_samples,)
        The ends of the fully possible values. Equal ends are an exact value. An
        infinite or blank end is open, and a row with two open ends is unlabelled.
    spread : float or array-like of shape (n_samples,), default=0.0
        The distance beyond each end over which possibility falls linearly to 0.
    upper_spread : float or array-like of shape (n_samples,), optional
        The spread above `upper`, where it differs from that below `lower`.

    Examples
    --------
    >>> y = Intervals([3, 50, 5], [7, float("inf"), 5], spread=[0, 0, 2])
    >>> y.to_text()
    ['3..7', '>=50', '5~2']
    >>> y.possibility([8, 60, 6]).tolist()
    [0.0, 1.0, 0.5]
    """

    _values: Floats

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        spread: ArrayLike = 0.0,
        upper_spread: ArrayLike | None = None,
    ) -> None:
        low, high = _numbers(lower, "lower"), _numbers(upper, "upper")
        below = _numbers(spread, "spread")
        above = below if upper_spread is None else _numbers(upper_spread, "spread")
        parts = (low, high, below, above)
        shapes = {part.shape for part in parts if part.ndim}
        if len(shapes) != 1 or low.ndim + high.ndim == 0 or len(min(shapes)) != 1:
            raise InputError(
                f"The ends have shapes {low.shape} and {high.shape}, and the spreads "
                f"{below.shape} and {above.shape}; pass one value of each per row."
            )
        values = np.array(np.broadcast_arrays(*parts))
        values[0, np.isnan(values[0])] = -np.inf
        values[1, np.isnan(values[1])] = np.inf
        _check_trapezoids(*values)
        values[2:][np.isinf(values[:2])] = 0.0
        self._freeze(_values=values)

    @classmethod
    def parse(
        cls, cells: Any, *, missing: object = None, decimal: str | None = None
    ) -> Self:
        """Read a column of text, numbers, pairs or pandas intervals.

        Parameters
        ----------
        cells : array-like of shape (n_samples,)
            Such as ``5``, ``3..7``, ``3-7``, ``[3, 7]``, ``10 to 25``, ``<10``,
            ``under 10``, ``50+``, ``5±2`` or ``$10,000-$25,000``. ``5~2`` is a
            triangle, ``3..7~1~2`` a trapezoid, and ``?`` or a blank is unlabelled.
        missing : str or list of str, optional
            More words that mean unlabelled, in any case.
        decimal : {".", ","}, optional
            The decimal mark. By default it is a point, but a column that leaves
            open whether ``1,250`` is 1250 or 1.25 is refused.

        Returns
        -------
        Intervals

        Examples
        --------
        >>> Intervals.parse(["<10", "10-25", "refused"], missing="refused").to_text()
        ['<=10', '10..25', '?']
        """
        if isinstance(getattr(cells, "dtype", None), pd.IntervalDtype):
            ends = pd.IntervalIndex(cells)
            return cls(ends.left, ends.right)
        return cls(*read_intervals(cells, decimal, missing).T)

    @property
    def lower(self) -> Floats:
        """The least fully possible value of each row; may be minus infinity."""
        return self._values[0]

    @property
    def upper(self) -> Floats:
        """The greatest fully possible value of each row; may be infinity."""
        return self._values[1]

    @property
    def spread(self) -> Floats:
        """How far below `lower` possibility reaches 0."""
        return self._values[2]

    @property
    def upper_spread(self) -> Floats:
        """How far above `upper` possibility reaches 0."""
        return self._values[3]

    @property
    def is_labelled(self) -> Bools:
        """Which rows have at least one finite end."""
        return np.isfinite(self.lower) | np.isfinite(self.upper)

    @property
    def is_bounded(self) -> Bools:
        """Which rows have two finite ends."""
        return np.isfinite(self.lower) & np.isfinite(self.upper)

    @property
    def is_precise(self) -> Bools:
        """Which rows are one exact value."""
        return (self.lower == self.upper) & (self.spread + self.upper_spread == 0)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape as an array: two ends a row, or four corners if any is fuzzy."""
        return self._values.shape[1], 4 if self._values[2:].any() else 2

    def __len__(self) -> int:
        return self._values.shape[1]

    def alpha_cut(self, alpha: ArrayLike) -> tuple[Floats, Floats]:
        """Return the ends of the values whose possibility is at least `alpha`.

        Level 0 gives the ends of the support. `alpha` may be one level per row.

        Parameters
        ----------
        alpha : float or array-like of shape (n_samples,)

        Returns
        -------
        lower, upper : ndarray of shape (n_samples,)
        """
        level = np.asarray(alpha, dtype=np.float64)
        if not np.all((level >= 0) & (level <= 1)):
            raise InputError(f"alpha is {alpha!r}; choose a level in [0, 1].")
        return (
            self.lower - (1 - level) * self.spread,
            self.upper + (1 - level) * self.upper_spread,
        )

    def possibility(self, values: ArrayLike) -> Floats:
        """Return how possible each row's label finds one value for that row.

        Parameters
        ----------
        values : array-like of shape (n_samples,)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        value = np.asarray(values, dtype=np.float64)
        distance = np.abs(value - np.clip(value, self.lower, self.upper))
        spread = np.where(value < self.lower, self.spread, self.upper_spread)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(distance == 0, 1.0, np.maximum(1 - distance / spread, 0))

    def location_and_scale(self, weights: Floats | None = None) -> tuple[float, float]:
        """Return the mean and standard deviation of the finite ends.

        They set the units in which a learner works, so the scale is never 0.

        Parameters
        ----------
        weights : ndarray of shape (n_samples,), optional

        Returns
        -------
        location, scale : float
        """
        finite = np.isfinite(self._values[:2])
        share = (finite * (1.0 if weights is None else weights))[finite]
        if not share.any():
            return 0.0, 1.0
        ends = self._values[:2][finite]
        location = np.average(ends, weights=share)
        if np.ptp(ends[share > 0]) == 0:
            return float(location), float(abs(location)) or 1.0
        variance = np.average((ends - location) ** 2, weights=share)
        return float(location), float(np.sqrt(variance))

    def map(self, rising: Callable[[Floats], Floats]) -> Self:
        """Return the labels with an increasing function applied to their corners.

        Parameters
        ----------
        rising : callable
            Takes and returns an array.

        Returns
        -------
        Intervals
        """
        least, most = self.alpha_cut(0)
        return self._from_corners(
            *(rising(end) for end in (least, self.lower, self.upper, most))
        )

    @classmethod
    def _from_corners(
        cls, least: Floats, lower: Floats, upper: Floats, most: Floats
    ) -> Self:
        with np.errstate(invalid="ignore"):
            below = np.where(np.isfinite(lower), lower - least, 0.0)
            above = np.where(np.isfinite(upper), most - upper, 0.0)
        return cls(lower, upper, below, above)

    def to_text(self) -> list[str]:
        """Return each row in the notation that `parse` reads back exactly.

        Returns
        -------
        list of str
        """
        return list(map(write_interval, *self._values.tolist()))

    def to_frame(self) -> pd.DataFrame:
        """Return the ends as columns, with the spreads if any row is fuzzy.

        Returns
        -------
        DataFrame
        """
        names = ["lower", "upper", "spread", "upper_spread"][: self.shape[1]]
        return pd.DataFrame(dict(zip(names, self._values, strict=False)))

    def __repr__(self) -> str:
        return self._preview(f"{len(self):,} rows")

    def _take(self, rows: Ints) -> Self:
        return self._replace(_values=self._values.take(rows, axis=1))

    def _as_array(self) -> Floats:
        if self.shape[1] == 2:
            return np.column_stack([self.lower, self.upper])
        least, most = self.alpha_cut(0)
        return np.column_stack([least, self.lower, self.upper, most])


def as_intervals(y: Any) -> Intervals:
    """Read whatever a regressor accepts as its targets.

    Parameters
    ----------
    y : Intervals or array-like
        One column of exact numbers, text or pandas intervals; two columns of lower
        and upper ends; or four columns of a trapezoid's corners, rising.

    Returns
    -------
    Intervals

    Examples
    --------
    >>> as_intervals([[1, 2], [4, 4]]).to_text()
    ['1..2', '4']
    """
    if isinstance(y, Intervals):
        return y
    if isinstance(y, LabelRows):
        raise InputError(f"y is {type(y).__name__}; pass numbers or Intervals.")
    if y is None:
        raise InputError(
            "This estimator requires y to be passed, but the target y is None."
        )
    y = as_pandas(y)
    if isinstance(getattr(y, "dtype", None), pd.IntervalDtype | pd.CategoricalDtype):
        return Intervals.parse(y)
    if isinstance(y, list | tuple) and len(set(map(type, y))) > 1:
        return Intervals.parse(list(y))
    table = np.asarray(y)
    if table.ndim == 2 and table.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn(
            "A column-vector y was passed when a 1d array was expected.",
            DataConversionWarning,
            stacklevel=2,
        )
        y = table = table[:, 0]
    if table.ndim == 1:
        if table.dtype.kind in "biuf":
            return Intervals(table, table)
        return Intervals.parse(y if isinstance(y, list) else table)
    if table.ndim != 2 or table.shape[1] not in (2, 4):
        raise InputError(
            f"y has shape {table.shape}; pass one column of values, two columns of "
            "lower and upper ends, or Intervals."
        )
    if table.shape[1] == 2:
        return Intervals(*table.T)
    return Intervals._from_corners(*(_numbers(column, "y") for column in table.T))


def _numbers(values: ArrayLike, name: str) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind in "biuf":
        return array.astype(np.float64)
    if array.dtype.kind in "cmM":
        raise InputError(f"{name} holds {array.dtype}; convert it to real numbers.")
    cells = pd.Series(array.ravel(), dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").astype(np.float64)
    for row in np.flatnonzero(numbers.isna() & cells.notna()):
        if str(cells[row]).strip():
            raise RowError(
                int(row),
                f"{name} is {cells[row]!r}, not a number. Leave an open end blank, "
                "or read text with Intervals.parse.",
            )
    return np.asarray(numbers).reshape(array.shape)


def _check_trapezoids(
    lower: Floats, upper: Floats, below: Floats, above: Floats
) -> None:
    for row in np.flatnonzero(lower > upper)[:1]:
        raise RowError(
            row,
            f"the lower end {write_number(lower[row])} is above the upper end "
            f"{write_number(upper[row])}; put the smaller number first.",
        )
    for row in np.flatnonzero((lower == np.inf) | (upper == -np.inf))[:1]:
        raise RowError(
            row,
            f"both ends are {lower[row]}, which leaves no value; "
            "give one finite end, or leave the row blank.",
        )
    for part in (lower, upper, below, above):
        for row in np.flatnonzero((np.abs(part) > MAX_MAGNITUDE) & np.isfinite(part))[
            :1
        ]:
            raise RowError(
                row,
                f"{part[row]} is past the limit of {MAX_MAGNITUDE:g}. Rescale the "
                "column, or if this stands for an open end, write inf.",
            )
    for spread in (below, above):
        for row in np.flatnonzero(~((spread >= 0) & (spread < np.inf)))[:1]:
            raise RowError(
                row, f"the spread is {spread[row]}; use a finite number, 0 or more."
            )
