"""Random sets and random fuzzy sets (Section 2.1 of the paper)."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alphacut._errors import InputError, listed, suggest
from alphacut._typing import Bools, Floats
from alphacut.labels import COLLECTIONS, FuzzyLabels, as_fuzzy, sorted_names


class MassFunction:
    """A probability distribution over sets of classes (Definition 2.2).

    Parameters
    ----------
    masses : dict
        The mass of each set, summing to 1. A key is a class name, or a tuple or
        frozenset of names.
    classes : array-like, optional
        Every class. The default is the names in `masses`, sorted.

    Attributes
    ----------
    masses : mapping of frozenset to float
        The focal sets, which are those with some mass.
    classes : tuple

    Examples
    --------
    >>> m = MassFunction({"cat": 0.5, ("cat", "dog"): 0.25, ("dog", "fox"): 0.25})
    >>> m.belief({"cat", "dog"}), m.plausibility("dog"), m.commonality({"cat", "dog"})
    (0.75, 0.5, 0.25)
    >>> m.to_label().degrees.round(2).tolist()
    [[1.0, 0.67, 0.33]]
    """

    def __init__(
        self, masses: Mapping[Any, float], classes: Iterable[Hashable] | None = None
    ) -> None:
        _check_masses(list(masses.values()))
        if classes is None:
            classes = sorted_names(frozenset().union(*map(_as_set, masses))).tolist()
        self.classes = tuple(classes)
        focal: Counter[frozenset[Hashable]] = Counter()
        for names, mass in masses.items():
            focal.update({self._event(names): mass})
        self.masses = MappingProxyType({s: float(m) for s, m in focal.items() if m})

    @classmethod
    def from_label(cls, label: FuzzyLabels) -> "MassFunction":
        """Return the nested mass function whose contour is a one-row label.

        Parameters
        ----------
        label : FuzzyLabels
            Of one row.

        Returns
        -------
        MassFunction
        """
        if len(label) != 1:
            raise InputError(f"Pass one row, such as y[[0]]; this has {len(label):,}.")
        degrees = label.degrees[0]
        levels = np.unique(degrees)
        cuts = (frozenset(label.classes[degrees >= alpha].tolist()) for alpha in levels)
        masses = dict(zip(cuts, np.diff(levels, prepend=0), strict=True))
        return cls(masses, label.classes.tolist())

    def belief(self, event: Any) -> float:
        """Return the mass of the sets inside `event` (Eq. 4, less the empty set).

        Parameters
        ----------
        event : collection of class names

        Returns
        -------
        float
        """
        names = self._event(event)
        return float(sum(m for s, m in self.masses.items() if s and s <= names))

    def plausibility(self, event: Any) -> float:
        """Return the mass of the sets that meet `event` (Eq. 5).

        Parameters
        ----------
        event : collection of class names

        Returns
        -------
        float
        """
        names = self._event(event)
        return float(sum(m for s, m in self.masses.items() if s & names))

    def commonality(self, event: Any) -> float:
        """Return the mass of the sets that contain `event` (Eq. 6).

        Parameters
        ----------
        event : collection of class names

        Returns
        -------
        float
        """
        names = self._event(event)
        return float(sum(m for s, m in self.masses.items() if s >= names))

    def contour(self) -> pd.Series:
        """Return each class's plausibility.

        Returns
        -------
        Series
        """
        contour = dict.fromkeys(self.classes, 0.0)
        for names, mass in self.masses.items():
            for name in names:
                contour[name] += mass
        return pd.Series(contour)

    @property
    def is_consonant(self) -> bool:
        """Whether the focal sets are nested, which makes plausibility a possibility."""
        return all(a <= b or b <= a for a in self.masses for b in self.masses)

    def to_label(self) -> FuzzyLabels:
        """Return the contour over its maximum, as a label of one row.

        Returns
        -------
        FuzzyLabels
        """
        return _contour_label(self.contour())

    def __repr__(self) -> str:
        masses = {
            tuple(name for name in self.classes if name in names): mass
            for names, mass in self.masses.items()
        }
        return f"MassFunction({masses})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self.masses), self.classes)

    def _event(self, event: Any) -> frozenset[Hashable]:
        names = _as_set(event)
        for name in names.difference(self.classes):
            _position(name, self.classes)
        return names


class FuzzyMassFunction:
    """A probability distribution over fuzzy labels (Definitions 2.3 to 2.5).

    Parameters
    ----------
    labels : FuzzyLabels
        The fuzzy sets, one a row.
    masses : array-like of shape (n_labels,), optional
        Their probabilities. The default is equal masses, which is the empirical
        distribution of a column of labels.

    Examples
    --------
    >>> labels = FuzzyLabels.parse(["cat", "cat|dog", "cat:0.5|dog:1", "dog"])
    >>> m = FuzzyMassFunction(labels)
    >>> m.belief("cat"), m.commonality("cat"), m.plausibility("cat")
    (0.25, 0.5, 0.75)
    """

    def __init__(self, labels: Any, masses: ArrayLike | None = None) -> None:
        self.labels = as_fuzzy(labels)
        n_labels = len(self.labels)
        self.masses = _check_masses(
            np.ones(n_labels) / n_labels if masses is None else masses
        )
        if self.masses.shape != (n_labels,):
            raise InputError(f"Pass one mass for each of the {n_labels:,} labels.")

    def belief(self, name: Hashable) -> float:
        """Return the mass of the label that is this class alone (Eq. 9).

        Parameters
        ----------
        name : class name

        Returns
        -------
        float
        """
        return self._mass((self._degrees(name) == 1) & self.labels.is_precise)

    def plausibility(self, name: Hashable) -> float:
        """Return the mass of the labels that leave this class possible (Eq. 10).

        Parameters
        ----------
        name : class name

        Returns
        -------
        float
        """
        return self._mass(self._degrees(name) > 0)

    def commonality(self, name: Hashable) -> float:
        """Return the mass of the labels that give this class degree 1 (Eq. 11).

        Parameters
        ----------
        name : class name

        Returns
        -------
        float
        """
        return self._mass(self._degrees(name) == 1)

    def contour(self) -> pd.Series:
        """Return each class's expected degree.

        Returns
        -------
        Series
        """
        return pd.Series(self.masses @ self.labels.degrees, self.labels.classes)

    def to_label(self) -> FuzzyLabels:
        """Return the contour over its maximum, as a label of one row.

        Returns
        -------
        FuzzyLabels
        """
        return _contour_label(self.contour(), self.labels.ordered)

    def __repr__(self) -> str:
        return f"FuzzyMassFunction({self.labels!r}, {self.masses!r})"

    def _degrees(self, name: Hashable) -> Floats:
        return self.labels.degrees[:, _position(name, self.labels.classes.tolist())]

    def _mass(self, rows: Bools) -> float:
        return float(self.masses[rows].sum())


def _as_set(event: Any) -> frozenset[Hashable]:
    return frozenset(event if isinstance(event, COLLECTIONS) else [event])


def _position(name: Hashable, classes: tuple[Hashable, ...] | list[Hashable]) -> int:
    if name not in classes:
        raise InputError(
            f"{name!r} is not among the classes {listed(classes)}."
            + suggest(name, classes)
        )
    return classes.index(name)


def _check_masses(masses: ArrayLike) -> Floats:
    values = np.array(masses, dtype=np.float64)
    if not ((values >= 0).all() and np.isclose(values.sum(), 1)):
        raise InputError(
            f"Masses must be at least 0 and sum to 1; these sum to {values.sum():g}, "
            f"and the least is {values.min(initial=1):g}."
        )
    return values


def _contour_label(contour: pd.Series, ordered: bool = False) -> FuzzyLabels:
    if not contour.any():
        raise InputError("All the mass is on the empty set, so no class is possible.")
    degrees = contour.to_numpy() / contour.max()
    return FuzzyLabels([degrees], contour.index.tolist(), ordered=ordered)
