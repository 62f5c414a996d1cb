"""Bounds on the true risk, given the number of rows."""

from math import inf, log, sqrt

from scipy.special import wrightomega

from alphacut.theory._parameters import LabelParameters
from alphacut.theory._result import Bound, check_ranges
from alphacut.theory._sample_sizes import NO_THETA, WEAK_SUPERSET

_SMOOTH = "features in the unit cube and Lipschitz class probabilities"


def rademacher_bound(
    complexity: float, n_samples: int, delta: float, *, constant: float
) -> Bound:
    """Theorem 2.2: the gap between training and true risk, on precise labels.

    Parameters
    ----------
    complexity : float
        The models' Rademacher complexity; see `rademacher_complexity`.
    n_samples : int
    delta : float
        The probability that the bound fails.
    constant : float
        The factor that the theorem leaves unknown.

    Returns
    -------
    Bound

    Examples
    --------
    >>> rademacher_bound(0.5, 1000, delta=0.05, constant=1)
    gap to the training risk <= 1.05473 (vacuous)
    """
    check_ranges(**locals())
    value = 2 * complexity + constant * sqrt(-log(delta) / n_samples)
    return Bound.on_risk(value, "gap to the training risk")


def knn_risk_bound(
    n_samples: int,
    n_features: int,
    n_neighbors: int,
    *,
    bayes_risk: float,
    lipschitz: float,
) -> Bound:
    """Theorem 2.3: the expected error of nearest neighbours on two precise classes.

    Parameters
    ----------
    n_samples, n_features, n_neighbors : int
    bayes_risk : float
        The least error that any classifier can have.
    lipschitz : float
        The Lipschitz constant of the class probabilities.

    Returns
    -------
    Bound

    Examples
    --------
    >>> round(float(knn_risk_bound(10**6, 1, 32, bayes_risk=0.1, lipschitz=1)), 3)
    0.188
    """
    check_ranges(**locals())
    spacing = n_samples ** (-1 / (n_features + 1))
    value = (1 + sqrt(8 / n_neighbors)) * bayes_risk
    value += (6 * lipschitz * sqrt(n_features) + n_neighbors) * spacing
    return Bound.on_risk(value, "expected error", assumes=f"two classes, {_SMOOTH}")


def gnn_risk_bound(
    parameters: LabelParameters,
    n_samples: int,
    n_features: int,
    n_classes: int,
    *,
    bayes_risk: float,
    lipschitz: float,
) -> Bound:
    """Theorem 3.3 (Eq. 32): the expected error of GNN.

    Parameters
    ----------
    parameters : LabelParameters
        From `label_parameters`.
    n_samples, n_features, n_classes : int
    bayes_risk : float
        The largest Bayes error of one class against the rest.
    lipschitz : float
        The Lipschitz constant of the class probabilities.

    Returns
    -------
    Bound

    Examples
    --------
    >>> precise = LabelParameters(0, 1, 1, 0)
    >>> bound = gnn_risk_bound(precise, 10**4, 1, 2, bayes_risk=0.05, lipschitz=1)
    >>> round(bound.value, 2)
    0.24
    """
    check_ranges(
        n_samples=n_samples,
        n_features=n_features,
        n_classes=n_classes,
        bayes_risk=bayes_risk,
        lipschitz=lipschitz,
    )
    alpha, lower = parameters.ambiguity, parameters.lower_knowledge
    tied = parameters.upper_knowledge * alpha
    spacing = n_samples ** (-1 / (n_features + 1))
    value = (alpha + 2 * lower - tied) * n_classes * bayes_risk + (1 + tied - lower)
    value += (1 + alpha + tied) * 4 * lipschitz * sqrt(n_features) * spacing
    return Bound.on_risk(value, "expected error", assumes=_SMOOTH)


def grm_excess_risk_bound(
    n_samples: int,
    dimension: float,
    n_classes: int,
    delta: float,
    *,
    theta: float,
    constant: float,
) -> Bound:
    """Corollary 3.1: how far GRM's error can lie above the best model's.

    This follows the proof: it is twice the `epsilon` for which `grm_sample_size` is
    `n_samples`. The closed form printed there divides by the number of rows inside a
    logarithm, and so takes the root of a negative number on any large sample.

    Parameters
    ----------
    n_samples : int
    dimension : float
        The Natarajan dimension of the models.
    n_classes : int
    delta : float
        The probability that the bound fails.
    theta : float
        From `label_parameters`.
    constant : float
        The factor that Theorem 3.1 leaves unknown.

    Returns
    -------
    Bound

    Examples
    --------
    >>> bound = grm_excess_risk_bound(10**6, 10, 3, 0.05, theta=0.5, constant=1)
    >>> round(bound.value, 3)
    0.047
    """
    check_ranges(**locals())
    quantity = "error above the best model's"
    if theta == 0 or dimension == inf:
        return Bound.on_risk(inf, quantity, NO_THETA if theta == 0 else "")
    # With u = 1 / (epsilon * theta)², the theorem reads u log(a u) = b.
    log_a = log(dimension * n_classes**2) - log(delta) / dimension
    b = n_samples / (constant * dimension)
    epsilon = sqrt(wrightomega(log_a + log(b)) / b) / theta
    return Bound.on_risk(2 * epsilon, quantity, assumes=WEAK_SUPERSET)


def rrl_risk_bound(
    n_samples: int,
    n_estimators: int,
    dimension: float,
    n_classes: int,
    delta: float,
    *,
    theta: float,
    lipschitz: float,
    min_density: float,
    divergence: float,
) -> Bound:
    """Theorem 3.5 (Eq. 36): RRL's training risk against the best model's true risk.

    It covers convex classes of base models, and so not trees.

    Parameters
    ----------
    n_samples, n_estimators : int
    dimension : float
        The Natarajan dimension of the base models.
    n_classes : int
    delta : float
        The probability that the bound fails.
    theta : float
        From `label_parameters`.
    lipschitz : float
        The Lipschitz constant L of a loss in [0, 1].
    min_density : float
        The unknown C: the least density that RRL gives a base model.
    divergence : float
        The unknown Kₙ, a Kullback-Leibler divergence of at most ``log(n_estimators)``.

    Returns
    -------
    Bound

    Examples
    --------
    >>> rrl_risk_bound(
    ...     1000, 100, 10, 3, 0.05, theta=0.5, lipschitz=1, min_density=1, divergence=1
    ... ).vacuous
    True
    """
    check_ranges(**locals())
    quantity = "gap to the best model's risk"
    if theta == 0 or n_samples == 1:
        return Bound.on_risk(inf, quantity, NO_THETA if theta == 0 else "")
    rank = max(n_estimators, dimension)
    sampling = (n_samples**-0.5 + n_estimators**-0.5) * sqrt(log(6 / delta))
    richness = rank * log(rank * n_classes**2 / theta**2) + log(3 / delta)
    value = (
        sampling * n_classes * lipschitz / min_density
        + sqrt(richness / (n_samples * theta))
        + sqrt((divergence + log(3 * n_samples / delta)) / (2 * (n_samples - 1)))
    )
    return Bound.on_risk(value, quantity, assumes="a bounded convex class of models")
