"""Orders of a fixed set of labels, which may be incomplete or tied."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alphacut._errors import InputError, RowError, listed, suggest
from alphacut._frames import as_pandas
from alphacut._typing import Array, Bools, Floats, Ints
from alphacut.labels._ranking_notation import (
    Mentions,
    place_labels,
    refuse_variants,
    split_rankings,
    write_rankings,
)
from alphacut.labels._rows import LabelRows


class Rankings(LabelRows):
    """One ranking per row, standing for every complete ranking that agrees with it.

    Parameters
    ----------
    positions : array-like of shape (n_samples, n_labels)
        Each label's position: 1 is best, NaN is not ranked, and equal numbers are
        an unknown order. Only the order counts, so gaps are closed.
    labels : array-like of shape (n_labels,), optional
        The labels' names: by default a frame's columns, or 0, 1, ...
    top_k : bool, default=False
        Whether each row lists its best labels, so that the others come after them.

    Attributes
    ----------
    positions : ndarray of shape (n_samples, n_labels)
        Numbered 1, 2, ... in each row, with one number for a tie. Read-only.
    labels : ndarray of shape (n_labels,)
        The names, in the order of the columns.

    Examples
    --------
    >>> y = Rankings([[1, 1, 3], [2, float("nan"), 1]], labels=["a", "b", "c"])
    >>> y.to_text()
    ['a=b>c', 'c>a']
    >>> y.n_pairs.tolist()
    [2, 1]
    """

    positions: Floats
    labels: Array

    def __init__(
        self,
        positions: ArrayLike,
        labels: ArrayLike | None = None,
        *,
        top_k: bool = False,
    ) -> None:
        positions = as_pandas(positions)
        if labels is None:
            labels = getattr(positions, "columns", None)
        values = _numbers(positions)
        names = _names(labels, values.shape[1])
        invalid = np.argwhere((values < 1) | (values == np.inf))
        for row, column in invalid[:1]:
            raise RowError(
                row,
                f"the position is {values[row, column]:g}; count from 1 for the best, "
                "and leave a label that is not ranked blank (NaN).",
                names[column],
            )
        self._freeze(positions=_close_gaps(values, top_k), labels=names)

    @classmethod
    def parse(
        cls,
        cells: Any,
        labels: ArrayLike | None = None,
        *,
        top_k: bool = False,
        missing: object = None,
    ) -> Self:
        """Read a column of text, or of lists of labels with the best first.

        Parameters
        ----------
        cells : array-like of shape (n_samples,)
            Such as ``a>c>b``, or ``a=b>c`` for a tie. A name that holds a sign goes
            in double quotes. ``?`` or a blank ranks nothing.
        labels : array-like, optional
            All the labels, in the order of the columns. By default, those that the
            cells name, sorted.
        top_k : bool, default=False
            Whether the labels that a cell leaves out come after those it names.
        missing : str or list of str, optional
            More words that rank nothing, in any case.

        Returns
        -------
        Rankings

        Examples
        --------
        >>> Rankings.parse(["b>a"], labels=list("abcd"), top_k=True).to_text()
        ['b>a>c=d']
        """
        found = split_rankings(cells, missing)
        if labels is None:
            refuse_variants(found)
        return cls._of_mentions(found, labels, top_k)

    @classmethod
    def _of_mentions(cls, found: Mentions, labels: Any, top_k: bool) -> Self:
        known = None if labels is None else _names(labels, None).tolist()
        return cls(*place_labels(found, known), top_k=top_k)._take(found.codes)

    @property
    def is_named(self) -> bool:
        """Whether the labels are anything but the default numbers."""
        return not np.array_equal(self.labels, np.arange(len(self.labels)))

    @property
    def is_labelled(self) -> Bools:
        """Which rows put at least one label before another."""
        return np.any(self.positions > 1, axis=1)

    @property
    def is_precise(self) -> Bools:
        """Which rows rank every label, without ties."""
        return np.any(self.positions == len(self.labels), axis=1)

    @property
    def n_pairs(self) -> Ints:
        """How many pairs of labels each row puts in order."""
        places = np.sort(self.positions, axis=1)
        starts = np.diff(places, axis=1, prepend=0) > 0
        better = np.maximum.accumulate(starts * np.arange(places.shape[1]), axis=1)
        return np.sum(better, axis=1, where=~np.isnan(places))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and labels."""
        return len(self.positions), len(self.labels)

    def with_labels(self, labels: ArrayLike) -> Self:
        """Return the same rankings over these labels, in their order.

        A label that no row ranks may be left out, and a new one is not ranked.

        Parameters
        ----------
        labels : array-like of shape (n_labels,)

        Returns
        -------
        Rankings
        """
        names = _names(labels, None)
        column = {str(name): place for place, name in enumerate(names)}
        positions = np.full((len(self), len(names)), np.nan)
        for name, places in zip(self.labels, self.positions.T, strict=True):
            if str(name) in column:
                positions[:, column[str(name)]] = places
            elif not np.isnan(places).all():
                raise RowError(
                    int(np.argmin(np.isnan(places))),
                    f"{str(name)!r} is not among the labels {listed(names)}."
                    + suggest(name, names),
                )
        return type(self)(positions, names)

    def to_text(self) -> list[str]:
        """Return each row in the notation that `parse` reads back exactly.

        Returns
        -------
        list of str
        """
        return write_rankings(self.positions, self.labels.tolist())

    def to_frame(self) -> pd.DataFrame:
        """Return the positions, with a column for each label.

        Returns
        -------
        DataFrame
        """
        return pd.DataFrame(self.positions, columns=self.labels).astype("Int64")

    def __repr__(self) -> str:
        return self._preview(f"{len(self):,} rows, {len(self.labels)} labels")

    def _take(self, rows: Ints) -> Self:
        return self._replace(positions=self.positions[rows])

    def _as_array(self) -> Floats:
        return self.positions


def as_rankings(y: Any, labels: ArrayLike | None = None) -> Rankings:
    """Read whatever a ranker accepts as its targets.

    Parameters
    ----------
    y : Rankings or array-like
        A matrix or frame of positions, a column of text, or lists of names.
    labels : array-like, optional
        The labels to return the rankings over, such as a fitted ranker's. Named
        labels are matched by name, and a bare matrix's columns by position.

    Returns
    -------
    Rankings

    Examples
    --------
    >>> as_rankings(["b>a", "c>b"]).positions.tolist()
    [[2.0, 1.0, nan], [nan, 2.0, 1.0]]
    """
    if isinstance(y, LabelRows) and not isinstance(y, Rankings):
        raise InputError(f"y is {type(y).__name__}; pass positions or Rankings.")
    if y is None:
        raise InputError(
            "This estimator requires y to be passed, but the target y is None."
        )
    if isinstance(y := as_pandas(y), pd.DataFrame):
        y = y.iloc[:, 0] if y.shape[1] == 1 else Rankings(y)
    if isinstance(y, Rankings):
        if labels is None or np.array_equal(y.labels, labels):
            return y
        names = _names(labels, None)
        numbered = np.isin(y.labels.astype(str), names.astype(str)).all()
        if not (y.is_named or numbered) and len(names) == y.shape[1]:
            return Rankings(y.positions, names)
        return y.with_labels(labels)
    table = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if table.ndim == 1 and table.dtype.kind not in "biufc":
        return Rankings.parse(table, labels)
    if (
        table.ndim == 2
        and table.dtype.kind in "OU"
        and isinstance(next(table.flat, 0), str)
    ):
        return Rankings.parse(table.tolist(), labels)
    return Rankings(table, labels)


def _numbers(positions: ArrayLike) -> Floats:
    try:
        table = np.asarray(positions)
        if table.dtype.kind not in "iuf":
            table = np.where(pd.isna(table), np.nan, table.astype(object))
        values = table.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The positions are not a table of numbers ({error}). "
            "Read text, or lists of labels, with Rankings.parse."
        ) from None
    if values.ndim != 2 or values.shape[1] < 2:
        raise InputError(
            f"The positions have shape {values.shape}; pass a row per ranking and a "
            "column per label, for two labels or more."
        )
    return values


def _names(labels: Any, count: int | None) -> Array:
    names = np.arange(count or 0) if labels is None else np.array(labels)
    if names.ndim != 1 or count not in (None, len(names)):
        raise InputError(
            f"labels has shape {names.shape}; pass a list with a name for each "
            "column of positions."
        )
    repeated = pd.Index(names.astype(str)).duplicated()
    if repeated.any():
        raise InputError(f"labels holds {listed(names[repeated])} twice; keep one.")
    return names


def _close_gaps(values: Floats, top_k: bool) -> Floats:
    """Renumber each row 1, 2, ..., so that equal rankings have equal positions."""
    unranked = np.isnan(values)
    if top_k:
        unranked_last = unranked & ~unranked.all(axis=1, keepdims=True)
        values = np.where(unranked_last, np.inf, values)
        unranked ^= unranked_last
    order = np.argsort(values, axis=1)
    places = np.take_along_axis(values, order, axis=1)
    steps = np.ones(values.shape)
    steps[:, 1:] = places[:, 1:] > places[:, :-1]
    positions = np.empty(values.shape)
    np.put_along_axis(positions, order, steps.cumsum(axis=1), axis=1)
    positions[unranked] = np.nan
    return positions
