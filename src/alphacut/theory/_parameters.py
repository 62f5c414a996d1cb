"""How hard a set of labels is to learn from, measured against true classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from alphacut._errors import InputError, listed, suggest
from alphacut._typing import Array, Floats, Ints
from alphacut.labels import as_fuzzy
from alphacut.metrics import positions, read_labels


@dataclass(frozen=True)
class LabelParameters:
    """The parameters of Definition 3.3, each a share in [0, 1].

    Attributes
    ----------
    ambiguity : float
        α: the most often that one wrong class has degree 1.
    lower_knowledge, upper_knowledge : float
        The least and the most often that a true class has degree 1.
    falsifiability : float
        φ: the most often that one wrong class has a degree above 0.
    """

    ambiguity: float
    lower_knowledge: float
    upper_knowledge: float
    falsifiability: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value <= 1:
                raise InputError(f"{name} is {value}; it must lie between 0 and 1.")

    @property
    def theta(self) -> float:
        """θ of Theorem 3.1: 1 for right and precise labels, 0 for no guarantee."""
        hardness = max(self.falsifiability, 1 - self.lower_knowledge)
        return float(np.log2(2 / (1 + hardness)))


@dataclass(frozen=True)
class AssumptionCheck:
    """Whether a superset assumption holds on the rows with a true class.

    Attributes
    ----------
    holds : bool
        Also the object's truth value.
    share : float
        The share of those rows that satisfy it.
    violations : ndarray
        The positions of the others.
    """

    holds: bool
    share: float
    violations: Ints

    def __bool__(self) -> bool:
        return self.holds


@dataclass(frozen=True)
class CalibrationCheck:
    """What `check_calibration` returns.

    Attributes
    ----------
    holds : bool
        False if the data refutes the property. Also the object's truth value.
    p_value : float
        The least of the table's p-values, with Bonferroni's correction.
    table : DataFrame
        For each class and band of degrees below 1: the `rows`, their mean `degree`,
        the `frequency` with which the class is true, and a one-sided `p_value`.
    """

    holds: bool
    p_value: float
    table: pd.DataFrame

    def __bool__(self) -> bool:
        return self.holds


def label_parameters(y: Any, truth: Any) -> LabelParameters:
    """Estimate the parameters of Definition 3.3.

    The definition takes the extremes over every pair of features and true class.
    Here they are taken over true classes, so labels that are worse in one region of
    the features are harder than they look.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
        The imprecise labels.
    truth : array-like of shape (n_samples,)
        The true classes. Blank rows are left out.

    Returns
    -------
    LabelParameters

    Examples
    --------
    >>> from alphacut import FuzzyLabels
    >>> y = FuzzyLabels.parse(["cat", "cat|dog", "dog", "dog"])
    >>> found = label_parameters(y, ["cat", "cat", "dog", "dog"])
    >>> found.ambiguity, found.lower_knowledge, round(found.theta, 3)
    (0.5, 1.0, 0.415)
    """
    degrees, true, _, _ = _against_truth(y, truth)
    full = pd.DataFrame(degrees == 1).groupby(true).mean().to_numpy()
    possible = pd.DataFrame(degrees > 0).groupby(true).mean().to_numpy()
    right = np.unique(true)[:, None] == np.arange(degrees.shape[1])
    return LabelParameters(
        ambiguity=float(full[~right].max(initial=0)),
        lower_knowledge=float(full[right].min()),
        upper_knowledge=float(full[right].max()),
        falsifiability=float(possible[~right].max(initial=0)),
    )


def check_superset(y: Any, truth: Any, *, strong: bool = False) -> AssumptionCheck:
    """Check that every label leaves its true class possible (Definition 3.2).

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    truth : array-like of shape (n_samples,)
        Blank rows are left out.
    strong : bool, default=False
        Ask for degree 1 (Eq. 19), not just a degree above 0 (Eq. 18).

    Returns
    -------
    AssumptionCheck

    Examples
    --------
    >>> from alphacut import FuzzyLabels
    >>> y, truth = FuzzyLabels.parse(["cat", "cat:1|dog:0.5"]), ["cat", "dog"]
    >>> check_superset(y, truth).holds, check_superset(y, truth, strong=True).violations
    (True, array([1]))
    """
    degrees, true, rows, _ = _against_truth(y, truth)
    own = degrees[np.arange(len(true)), true]
    satisfied = own == 1 if strong else own > 0
    return AssumptionCheck(
        bool(satisfied.all()), float(satisfied.mean()), rows[~satisfied]
    )


def check_calibration(
    y: Any, truth: Any, *, n_bins: int = 10, level: float = 0.05
) -> CalibrationCheck:
    """Test that a class is true no more often than its degree says (Theorem 3.4).

    The property is stated for every feature vector and label. This tests what it
    implies for each class within bands of its degree, so it can refute the property
    and cannot prove it.

    Parameters
    ----------
    y : FuzzyLabels, Ratings or array-like
    truth : array-like of shape (n_samples,)
        Blank rows are left out.
    n_bins : int, default=10
        Equal bands between 0 and 1. Degree 0 is a band of its own.
    level : float, default=0.05
        The chance of refuting a property that holds, at most.

    Returns
    -------
    CalibrationCheck

    Examples
    --------
    >>> from alphacut import FuzzyLabels
    >>> y = FuzzyLabels.parse(["cat:1|dog:0.1"] * 20)
    >>> check_calibration(y, ["cat"] * 19 + ["dog"]).holds
    True
    >>> check_calibration(y, ["cat", "dog"] * 10).holds
    False
    """
    if n_bins < 1 or not 0 < level < 1:
        raise InputError("n_bins must be at least 1, and level between 0 and 1.")
    degrees, true, _, classes = _against_truth(y, truth)
    row, column = np.nonzero(degrees < 1)
    cells = pd.DataFrame({"degree": degrees[row, column], "hit": true[row] == column})
    bands = cells.groupby([column, np.ceil(cells["degree"] * n_bins)])
    table = bands.agg(
        rows=("hit", "size"), degree=("degree", "mean"), hits=("hit", "sum")
    )
    hits = table.pop("hits")
    table["frequency"] = hits / table["rows"]
    # Unequal degrees in a band only thin the upper tail, so the test is conservative.
    table["p_value"] = stats.binom.sf(hits - 1, table["rows"], table["degree"])
    table.insert(0, "class", classes[table.index.get_level_values(0).to_numpy(int)])
    p_value = float(np.min(table["p_value"].to_numpy() * len(table), initial=1))
    return CalibrationCheck(p_value >= level, p_value, table.reset_index(drop=True))


def _against_truth(y: Any, truth: Any) -> tuple[Floats, Ints, Ints, Array]:
    """Return the degrees, true column and position of the known rows, and classes."""
    labels, known = as_fuzzy(y), read_labels(truth)
    if len(labels) != len(known):
        raise InputError(
            f"y has {len(labels):,} rows and truth has {len(known):,}; "
            "pass one true class, or a blank, for each label."
        )
    rows = np.flatnonzero(known.is_precise)
    if not rows.size:
        raise InputError("truth gives no row a single class.")
    true = known.degrees.argmax(axis=1)[rows]
    column = positions(known.classes, labels.classes)
    if (column[true] < 0).any():
        name = known.classes.tolist()[true[column[true].argmin()]]
        raise InputError(
            f"The true class {name!r} is not among the labels' classes "
            f"({listed(labels.classes)}).{suggest(name, labels.classes)} If it is a "
            "class that no label names, build the labels with it in `classes`."
        )
    return labels.degrees[rows], column[true], rows, labels.classes
