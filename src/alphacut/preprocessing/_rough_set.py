"""Feature selection by rough sets, from imprecise labels."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from alphacut._errors import InputError, check_choice, listed
from alphacut._frames import as_pandas
from alphacut._limits import MAX_DENSE_CELLS, check_size
from alphacut._parameters import check_count, check_positive, check_share
from alphacut._typing import Bools, Floats, Ints, Seed
from alphacut.columns import TableEncoder
from alphacut.labels import as_fuzzy
from alphacut.preprocessing._rough_set_judge import Judge, Neighborhood
from alphacut.preprocessing._rough_set_search import (
    search_backward,
    search_exhaustive,
    search_genetic,
)
from alphacut.preprocessing._standardizer import Standardizer

_DISCRETE_VALUES = 10
# Work is counted in pairs of rows compared, about a nanosecond each.
_WORK_A_SUBSET, _WORK_A_ROW = 2e5, 500
_MAX_WORK = 6e11


class RoughSetSelector(SelectorMixin, BaseEstimator):
    """Keep a smallest set of columns that explains the labels as well as all do.

    Each row's neighbourhood votes with the α-cuts of its labels. A subset passes at α
    if the winning class lies in the row's own cut as often as with every column. With
    equal rows as neighbours, that makes it a superset reduct. A categorical column is
    kept or dropped whole, and unlabelled rows are left out.

    Parameters
    ----------
    search : {"backward", "exhaustive", "genetic"}, default="backward"
        A search that could take over about ten minutes is refused at once.
    neighborhood : {"auto", "equal", "nearest", "radius"}, default="auto"
        Who votes. "auto" is "equal" if no feature has over 10 values, else "nearest".
    n_neighbors : int, default=3
    radius : float, default=1.0
        In standardised features.
    criterion : {"labels", "vote"}, default="labels"
        "vote" asks instead that the vote agrees with the vote on every column. That
        also preserves what irrelevant columns do to the neighbours.
    epsilon : float, default=0.0
        The share of rows that a subset may lose.
    mode : {"conservative", "lambda"}, default="conservative"
        Which of `reducts_` to use: the one with the highest α, or the one that
        maximises `(1 - trade_off) * α - trade_off * size / n_features`.
    trade_off : float, default=0.5
    n_restarts : int, default=20
        Of the backward search.
    population_size, n_generations : int, default=100
        Of the genetic search, which ends after 20 generations without progress.
    max_samples : int or None, default=2000
        "nearest" and "radius" use a random sample of this many rows.
    random_state : int or RandomState, optional

    Attributes
    ----------
    reducts_ : dict
        The positions of the columns found at each α, highest first. A lower α is
        listed only if it needs fewer. Up to 8 of the labels' degrees are tried.
    alpha_ : float
        The level of the subset in use.
    support_ : ndarray of shape (n_features,)

    References
    ----------
    Campagner and Ciucci (2022), "Rough-set based genetic algorithms for weakly
    supervised feature selection", IPMU.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> y = [[1, 0], [1, 1], [0.4, 1], [1, 1]]
    >>> RoughSetSelector("exhaustive", random_state=0).fit(X, y).get_support().tolist()
    [True, False]
    """

    def __init__(
        self,
        search: str = "backward",
        *,
        neighborhood: str = "auto",
        n_neighbors: int = 3,
        radius: float = 1.0,
        criterion: str = "labels",
        epsilon: float = 0.0,
        mode: str = "conservative",
        trade_off: float = 0.5,
        n_restarts: int = 20,
        population_size: int = 100,
        n_generations: int = 100,
        max_samples: int | None = 2000,
        random_state: Seed = None,
    ) -> None:
        self.search = search
        self.neighborhood = neighborhood
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.criterion = criterion
        self.epsilon = epsilon
        self.mode = mode
        self.trade_off = trade_off
        self.n_restarts = n_restarts
        self.population_size = population_size
        self.n_generations = n_generations
        self.max_samples = max_samples
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the subset, which then stays fixed.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like

        Returns
        -------
        self
        """
        self._check_parameters()
        rng = np.random.default_rng(
            check_random_state(self.random_state).randint(2**31)
        )
        features, owners = self._read(X)
        labels = as_fuzzy(y)
        if len(labels) != len(features):
            raise InputError(
                f"X has {len(features):,} rows but y has {len(labels):,}; "
                "give one label a row."
            )
        rows = np.flatnonzero(labels.is_labelled)
        if len(rows) < 2:
            raise InputError(
                "Selecting features needs two or more labelled rows, and more than one "
                "class; label some rows."
            )
        kind = self._kind(features)
        if kind != "equal" and self.max_samples:
            rows = rng.permutation(rows)[: self.max_samples]
        if kind == "nearest" and self.n_neighbors >= len(rows):
            raise InputError(
                f"n_neighbors is {self.n_neighbors}, but a row has only "
                f"{len(rows) - 1} labelled others. Lower n_neighbors."
            )
        columns, owners = np.unique(owners, return_inverse=True)
        self._check_size(len(rows), len(columns), kind)
        judge = Judge(
            features[rows],
            owners,
            labels.degrees[rows],
            Neighborhood(kind, self.n_neighbors, self.radius),
            self.criterion,
            self.epsilon,
        )
        if self.search == "backward":
            search_backward(judge, self.n_restarts, rng)
        elif self.search == "exhaustive":
            search_exhaustive(judge)
        else:
            search_genetic(
                judge, self._fitness, self.population_size, self.n_generations, rng
            )
        self._choose(judge, columns)
        return self

    def _check_parameters(self) -> None:
        check_choice("search", self.search, ["backward", "exhaustive", "genetic"])
        kinds = ["auto", "equal", "nearest", "radius"]
        check_choice("neighborhood", self.neighborhood, kinds)
        check_choice("criterion", self.criterion, ["labels", "vote"])
        check_choice("mode", self.mode, ["conservative", "lambda"])
        check_positive("radius", self.radius, or_zero=True)
        check_share("epsilon", self.epsilon)
        check_share("trade_off", self.trade_off)
        for name in ("n_neighbors", "n_restarts", "population_size", "n_generations"):
            check_count(name, getattr(self, name))
        if self.max_samples is not None:
            check_count("max_samples", self.max_samples, least=2)

    def _read(self, X: Any) -> tuple[Floats, Ints]:
        """Return standardised features, and the position in X of each one's column."""
        if isinstance(X := as_pandas(X), pd.DataFrame):
            encoder = TableEncoder().fit(X)
            validate_data(self, X, skip_check_array=True)
            used = X.columns.map(str).get_indexer(encoder.columns_)
            owners = used[encoder.feature_columns_]
            X = encoder.transform(X)
        else:
            X = validate_data(
                self,
                X,
                accept_sparse="csr",
                dtype=np.float64,
                ensure_all_finite="allow-nan",
            )
            owners = np.arange(X.shape[1])
        if sparse.issparse(X):
            cells, unit = X.shape[0] * X.shape[1], "cells of sparse features"
            check_size("RoughSetSelector", cells, MAX_DENSE_CELLS, unit, "fewer rows")
            X = X.toarray()
        X = np.asarray(X, dtype=np.float64)
        return Standardizer().fit(X).transform(X), owners

    def _kind(self, features: Floats) -> str:
        if self.neighborhood != "auto":
            return self.neighborhood
        discrete = all(
            len(pd.unique(values)) <= _DISCRETE_VALUES for values in features.T
        )
        return "equal" if discrete else "nearest"

    def _check_size(self, n_rows: int, n_columns: int, kind: str) -> None:
        pairs = 0 if kind == "equal" else n_rows
        work = _WORK_A_SUBSET + n_rows * (_WORK_A_ROW + pairs) * (1 + n_columns / 100)
        affordable = _MAX_WORK // work
        method = f"The {self.search} search on {n_rows:,} rows"
        if self.search == "exhaustive":
            most = np.floor(np.log2(max(affordable, 1)))
            check_size(method, n_columns, most, "columns", "search='backward'")
        elif self.search == "backward":
            trials = "columns × n_restarts"
            instead = "fewer n_restarts or rows, or search='genetic'"
            check_size(method, n_columns * self.n_restarts, affordable, trials, instead)
        else:
            n_subsets = self.population_size * self.n_generations + n_columns
            instead = "a smaller population_size, or fewer n_generations or rows"
            check_size(method, n_subsets, affordable, "subsets", instead)

    def _fitness(self, sizes: Floats, alphas: Floats) -> Floats:
        if self.mode == "lambda":
            shares = sizes / self.n_features_in_
            return (1 - self.trade_off) * alphas - self.trade_off * shares
        # Minus the number of subsets that are as good on both counts, and differ.
        as_good = (sizes <= sizes[:, None]) & (alphas >= alphas[:, None])
        return -(as_good & ~as_good.T).sum(axis=1)

    def _choose(self, judge: Judge, columns: Ints) -> None:
        self.reducts_: dict[float, Ints] = {}
        for alpha, subset in zip(judge.levels.tolist(), judge.best, strict=True):
            if all(subset.sum() < len(kept) for kept in self.reducts_.values()):
                self.reducts_[alpha] = columns[subset]
        alphas = np.array(list(self.reducts_))
        sizes = np.array([len(kept) for kept in self.reducts_.values()])
        self.alpha_ = float(alphas[self._fitness(sizes, alphas).argmax()])
        self.support_ = np.isin(
            np.arange(self.n_features_in_), self.reducts_[self.alpha_]
        )

    def transform(self, X: Any) -> Any:
        """Return the kept columns. A data frame stays one, with its column types.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray, sparse matrix or DataFrame
        """
        check_is_fitted(self)
        X = as_pandas(X)
        if not (isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")):
            return super().transform(X)
        kept = self.feature_names_in_[self.support_].tolist()
        if absent := [name for name in kept if name not in X.columns]:
            raise InputError(f"X lacks the selected columns {listed(absent)}.")
        return X[kept]

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
