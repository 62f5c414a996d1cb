"""Quantities of the theory that are estimated by running models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from alphacut._errors import InputError
from alphacut._estimators import seeded_copy
from alphacut._parameters import check_count
from alphacut._progress import progress
from alphacut._typing import Seed
from alphacut.labels import FuzzyLabels, as_fuzzy
from alphacut.metrics import read_labels, row_accuracy, row_possibility
from alphacut.model_selection import count_rows


class MonteCarloEstimate(NamedTuple):
    """A mean over random draws, with its standard error."""

    mean: float
    standard_error: float


@dataclass(frozen=True)
class BalancedBenefit:
    """What `balanced_benefit` returns.

    Attributes
    ----------
    eta1, eta2 : float
        The least and the greatest ratio.
    ratios : Series
        Each model's imprecise risk over its true risk; NaN if both are 0.
    """

    eta1: float
    eta2: float
    ratios: pd.Series

    @property
    def holds(self) -> bool:
        """Whether no ratio is above 1, as the slides' condition demands."""
        return self.eta2 <= 1


def rademacher_complexity(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_draws: int = 20,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> MonteCarloEstimate:
    """Estimate how well an estimator fits noise (Eq. 17, with the 0-1 loss).

    Each draw picks a random half of the rows, and trains the estimator to be wrong on
    them and right on the others. Training only approaches the supremum in Eq. 17, so
    the estimate errs low, and a bound built on it is no guarantee.

    Parameters
    ----------
    estimator : classifier
        Any that takes precise labels. It is cloned for each draw.
    X : array-like of shape (n_samples, n_features)
    y : FuzzyLabels, Ratings or array-like
        Imprecise labels are scored with the imprecise 0-1 loss.
    n_draws : int, default=20
    n_jobs : int, optional
    random_state : int or RandomState, optional

    Returns
    -------
    MonteCarloEstimate
        On precise labels, from 0 for one fixed model to 0.5 for one that memorises.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = np.arange(40)[:, None], ["cat", "dog"] * 20
    >>> rademacher_complexity(KNeighborsClassifier(1), X, y, random_state=0).mean
    0.5
    """
    check_count("n_draws", n_draws, 2)
    labels = as_fuzzy(y)
    count_rows(X=X, y=labels)
    seeds = check_random_state(random_state).randint(2**31, size=n_draws)
    draws = []
    with progress("Fitting noise", n_draws) as advance:
        for draw in Parallel(n_jobs=n_jobs, return_as="generator")(
            delayed(_fit_noise)(estimator, X, labels, seed) for seed in seeds
        ):
            draws.append(draw)
            advance()
    return MonteCarloEstimate(
        float(np.mean(draws)), float(np.std(draws, ddof=1) / np.sqrt(n_draws))
    )


def _fit_noise(estimator: Any, X: Any, labels: FuzzyLabels, seed: int) -> float:
    rng = np.random.default_rng(seed)
    signs = rng.choice([-1.0, 1.0], len(labels))
    gains = signs[:, None] * (1 - labels.degrees)
    best = gains == gains.max(axis=1, keepdims=True)
    wanted = np.where(best, rng.random(best.shape), -1).argmax(axis=1)
    reached = wanted
    if np.ptp(wanted):  # Most classifiers refuse a single class.
        reached = seeded_copy(estimator, rng).fit(X, wanted).predict(X)
    # A row's midpoint has mean 0 over the signs; taking it off removes most noise.
    middle = (gains.max(axis=1) + gains.min(axis=1)) / 2
    return float(np.mean(gains[np.arange(len(labels)), reached] - middle))


def balanced_benefit(models: Any, X: Any, y: Any, truth: Any) -> BalancedBenefit:
    """Estimate the slides' η₁ and η₂: how unevenly imprecision flatters models.

    With both close together, the imprecise risk orders models as the true risk does.
    A whole class of models can only spread wider than the given ones.

    Parameters
    ----------
    models : dict or list of fitted classifiers
    X : array-like of shape (n_samples, n_features)
        Rows that the models were not trained on.
    y : FuzzyLabels, Ratings or array-like
        Their imprecise labels.
    truth : array-like of shape (n_samples,)
        Their true classes. Blank rows are left out.

    Returns
    -------
    BalancedBenefit

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, truth = np.zeros((4, 1)), ["cat", "cat", "dog", "dog"]
    >>> models = {name: DummyClassifier().fit(X, [name] * 4) for name in ("cat", "dog")}
    >>> y = FuzzyLabels.parse(["cat", "cat", "dog", "cat|dog"])
    >>> balanced_benefit(models, X, y, truth).ratios.to_dict()
    {'cat': 0.5, 'dog': 1.0}
    """
    count_rows(X=X, y=y, truth=truth)
    labels, known = read_labels(y), read_labels(truth)
    risks = {}
    for name, model in (
        models.items() if isinstance(models, Mapping) else enumerate(models)
    ):
        predicted = model.predict(X)
        # An unlabelled row allows every class, so it costs nothing.
        imprecise = np.nansum(1 - row_possibility(labels, predicted)[known.is_precise])
        risks[name] = imprecise, np.nansum(1 - row_accuracy(known, predicted))
    table = pd.DataFrame(risks, index=["imprecise", "true"]).T
    ratios = table["imprecise"] / table["true"]
    if ratios.isna().all():
        raise InputError("The ratios need at least one model that makes an error.")
    return BalancedBenefit(float(ratios.min()), float(ratios.max()), ratios)
