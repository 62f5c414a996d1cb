"""How many rows are enough.

`dimension` is the Natarajan dimension of the models. `constant` is the factor that
a theorem's O(...) leaves unknown.
"""

from math import inf, log

from alphacut.theory._result import Bound, check_ranges

WEAK_SUPERSET = "that no label rules out its true class"
_REALISABLE = "that some model is never wrong, and that every set holds its true class"
_AMBIGUOUS = "a wrong class is always a candidate"
NO_THETA = "theta is 0"


def erm_sample_size(
    dimension: float, n_classes: int, epsilon: float, delta: float, *, constant: float
) -> Bound:
    """Theorem 2.1: precise rows that bring training and true error within `epsilon`.

    Parameters
    ----------
    dimension : float
        The Natarajan dimension of the models; it may be infinite.
    n_classes : int
    epsilon, delta : float
        The gap allowed, and the probability of exceeding it.
    constant : float
        The factor that the theorem leaves unknown.

    Returns
    -------
    Bound

    Examples
    --------
    >>> erm_sample_size(10, 3, epsilon=0.1, delta=0.05, constant=1)
    rows needed <= 1,398.19
    """
    check_ranges(**locals())
    richness = dimension * log(n_classes) if n_classes > 1 else 0
    return Bound.on_rows(constant * (richness - log(delta)) / epsilon**2)


def superset_sample_size(
    dimension: float,
    n_classes: int,
    epsilon: float,
    delta: float,
    *,
    ambiguity: float,
    constant: float,
) -> Bound:
    """Theorem 2.4: rows with candidate sets that bring the error under `epsilon`.

    Parameters
    ----------
    dimension, n_classes, epsilon, delta, constant : float
        As in `erm_sample_size`.
    ambiguity : float
        From `label_parameters`.

    Returns
    -------
    Bound

    Examples
    --------
    >>> round(float(superset_sample_size(10, 3, 0.1, 0.05, ambiguity=0.5, constant=1)))
    2902
    """
    check_ranges(**locals())
    if ambiguity == 1:
        return Bound.on_rows(inf, _AMBIGUOUS)
    rate = epsilon * log(2 / (1 + ambiguity))
    rows = _rows_at(rate, dimension, n_classes, delta)
    return Bound.on_rows(constant * rows, assumes=_REALISABLE)


def liu_dietterich_sample_size(
    dimension: float, n_classes: int, epsilon: float, delta: float, *, ambiguity: float
) -> Bound:
    """The slides' n₀, which is Theorem 2.4 with its constants.

    Parameters
    ----------
    dimension, n_classes, epsilon, delta : float
        As in `erm_sample_size`.
    ambiguity : float
        The slides' γ, from `label_parameters`.

    Returns
    -------
    Bound

    Examples
    --------
    >>> round(float(liu_dietterich_sample_size(10, 3, 0.1, 0.05, ambiguity=0.5)))
    13674
    """
    check_ranges(**locals())
    if ambiguity == 1:
        return Bound.on_rows(inf, _AMBIGUOUS)
    rate = epsilon * log(2 / (1 + ambiguity))
    richness = dimension * (log(4 * dimension) + 2 * log(n_classes) - log(rate))
    return Bound.on_rows(4 / rate * (richness - log(delta) + 1), assumes=_REALISABLE)


def grm_sample_size(
    dimension: float,
    n_classes: int,
    epsilon: float,
    delta: float,
    *,
    theta: float,
    constant: float,
) -> Bound:
    """Theorem 3.1: fuzzy rows that bring GRM's training loss near its true error.

    Parameters
    ----------
    dimension, n_classes, epsilon, delta, constant : float
        As in `erm_sample_size`.
    theta : float
        From `label_parameters`.

    Returns
    -------
    Bound

    Examples
    --------
    >>> grm_sample_size(10, 3, 0.1, 0.05, theta=0.0, constant=1)
    rows needed <= inf (vacuous; does not apply: theta is 0)
    """
    check_ranges(**locals())
    if theta == 0:
        return Bound.on_rows(inf, NO_THETA)
    rows = _rows_at((epsilon * theta) ** 2, dimension, n_classes, delta)
    return Bound.on_rows(constant * rows, assumes=WEAK_SUPERSET)


def _rows_at(rate: float, dimension: float, n_classes: int, delta: float) -> float:
    return (dimension * log(dimension * n_classes**2 / rate) - log(delta)) / rate
