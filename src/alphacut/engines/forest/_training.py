"""Checked inputs in, a forest out: batches of trees on threads."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from alphacut._errors import InputError, RowError
from alphacut._limits import MAX_CLASSES, check_size
from alphacut._progress import progress
from alphacut._threads import count_threads, divide, in_order
from alphacut._typing import Array, Floats, Seed
from alphacut._weights import check_weights
from alphacut.engines.forest._binning import BinnedFeatures
from alphacut.engines.forest._forest import Forest, concatenate, shares_of
from alphacut.engines.forest._growing import grow_trees
from alphacut.engines.forest._marks import Marks, find_marks
from alphacut.engines.forest._predicting import Trees
from alphacut.engines.forest._sampling import Bootstrap, DrawnLabels, FixedLabels
from alphacut.engines.forest._settings import ForestSettings
from alphacut.engines.forest._workspace import Rules, Table

_DEFAULTS = ForestSettings()
_ALL = slice(None)
_THREAD_ENTRIES = 5_000
_BATCH_ENTRIES = 120_000
_MAX_ENTRIES = 500_000_000
_MAX_TARGET = 1e150
# From here one tree may take long enough to delay Ctrl-C, so it runs on a thread.
_LONG_TREE = 100_000


def grow_classifier(
    features: BinnedFeatures,
    probabilities: ArrayLike,
    settings: ForestSettings = _DEFAULTS,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    draw_labels: bool = True,
    random_state: Seed = None,
    only: slice = _ALL,
    n_jobs: int | None = None,
) -> Forest:
    """Grow classification trees on a distribution over the classes for each row.

    Parameters
    ----------
    features : BinnedFeatures
        From `bin_features`. Any number of forests may share them.
    probabilities : array-like of shape (n_rows, n_classes)
        Each row is scaled to sum to 1. A row of zeros is dropped.
    settings : ForestSettings
    sample_weight : array-like of shape (n_rows,), optional
        Zero drops a row.
    groups : array-like of shape (n_rows,), optional
        The bootstrap then draws whole groups, so out of bag means out of group.
    draw_labels : bool, default=True
        Draw a class for each copy of a row. Otherwise a row counts for each class with
        its probability, which costs time in proportion to the classes that it names.
    random_state : int, RandomState or None
    only : slice, optional
        Which of the trees to grow, so that machines can share a forest.
    n_jobs : int, optional
        Threads. They do not change the result.

    Examples
    --------
    >>> from alphacut.engines.forest import bin_features
    >>> X = [[0.0], [1.0], [8.0], [9.0]] * 10
    >>> labels = [[1, 0], [1, 0], [0, 1], [0, 1]] * 10
    >>> grow_classifier(bin_features(X), labels, random_state=0).predict([[2], [7]])
    array([[1., 0.],
           [0., 1.]])
    """
    shares = np.asarray(probabilities, float)
    if shares.ndim != 2 or len(shares) != len(features) or not shares.size:
        raise InputError(
            f"The labels have shape {shares.shape}; pass {len(features)} rows of them."
        )
    n_classes = shares.shape[1]
    check_size("The forest", n_classes, MAX_CLASSES, "classes", "coarser classes")
    _check_amounts("probability", shares)
    weights = check_weights(sample_weight, len(features))
    totals = shares @ np.ones(n_classes)
    _check_amounts("the probabilities' sum", totals)
    weights = weights * (totals > 0)
    shares = np.divide(shares, np.where(totals > 0, totals, 1)[:, None], order="C")
    weights = _scaled(weights)
    is_precise = np.count_nonzero(shares) == np.count_nonzero(shares == 1)
    kind = DrawnLabels if draw_labels and not is_precise else FixedLabels
    return _grow(
        features,
        kind(shares, weights),
        lambda states: np.empty((1, 0)),
        settings,
        n_classes=n_classes,
        weights=weights,
        groups=groups,
        seeds=_seeds(random_state, settings)[only],
        n_jobs=n_jobs,
    )


def grow_regressor(
    features: BinnedFeatures,
    targets: ArrayLike | Callable[[np.random.Generator], ArrayLike],
    settings: ForestSettings = _DEFAULTS,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Forest:
    """Grow regression trees, with the other arguments of `grow_classifier`.

    `targets` is a number for each row, or a function that draws one tree's numbers
    from the generator that it is given. Several threads may call it at once.
    """
    weights = _scaled(check_weights(sample_weight, len(features)))

    def checked(values: ArrayLike) -> Floats:
        values = np.asarray(values, float)
        if values.shape != weights.shape:
            raise InputError(
                f"The targets have shape {values.shape}; pass {len(weights)} numbers."
            )
        wrong = np.flatnonzero(~(np.abs(values) <= _MAX_TARGET) & (weights > 0))
        if wrong.size:
            problem = f"the target is {values[wrong[0]]}; use a number within ±1e150."
            raise RowError(wrong[0], problem)
        return values

    def targets_of(states: Array) -> Floats:
        if not callable(targets):
            return np.array([checked(targets)])
        return np.array([checked(targets(np.random.default_rng(s))) for s in states])

    return _grow(
        features,
        FixedLabels(np.ones((len(weights), 1)), weights),
        targets_of,
        settings,
        n_classes=0,
        weights=weights,
        groups=groups,
        seeds=_seeds(random_state, settings),
        n_jobs=n_jobs,
    )


def _grow(
    features: BinnedFeatures,
    labels: DrawnLabels | FixedLabels,
    targets_of: Callable[[Array], Floats],
    settings: ForestSettings,
    *,
    n_classes: int,
    weights: Floats,
    groups: ArrayLike | None,
    seeds: Array,
    n_jobs: int | None,
) -> Forest:
    check_size("The forest", labels.size, _MAX_ENTRIES, "rows", "alphacut.dask.fit")
    n_trees, n_features = len(seeds), len(features.has_missing)
    rules = Rules(
        n_classes,
        settings.count_features(n_features),
        int(min(settings.max_depth or _MAX_ENTRIES, _MAX_ENTRIES)),
        int(min(settings.min_samples_leaf, _MAX_ENTRIES)),
        bool(settings.random_thresholds),
    )
    table = _table(
        features, find_marks(features, weights > 0, rules.max_features, n_classes)
    )
    bootstrap = Bootstrap(
        weights, _numbered(groups, len(weights)), settings.max_samples
    )
    gains = np.empty((n_trees, n_features))
    in_bag = np.full((n_trees, -(-len(weights) // 8)), 255, np.uint8)
    stop = np.zeros(1, bool)

    def grow_batch(batch: slice) -> Trees:
        states = seeds[batch, None].copy()
        targets = targets_of(states)
        if settings.bootstrap:
            copies, in_bag[batch] = bootstrap.draw(states)
        else:
            copies = np.tile((weights > 0).astype(np.uint8), (len(states), 1))
        samples = labels.sample(copies, states)
        trees, gains[batch] = grow_trees(table, rules, samples, targets, states, stop)
        return trees

    work = labels.size * max(1, rules.max_features // 8)
    n_threads = count_threads(n_jobs, min(n_trees, n_trees * work // _THREAD_ENTRIES))
    batches = divide(n_trees, _BATCH_ENTRIES // work, n_threads)

    def grown() -> Iterator[Trees]:
        with progress("Growing trees", n_trees) as advance:
            for trees in in_order(
                grow_batch, batches, n_threads, are_long=work > _LONG_TREE
            ):
                advance(len(trees.starts) - 1)
                yield trees

    try:
        trees = concatenate(grown())
    finally:
        stop[0] = True
    return Forest(trees, n_classes, shares_of(shares_of(gains).sum(axis=0)), in_bag)


def _table(features: BinnedFeatures, marks: Marks) -> Table:
    def own(array: Array) -> Array:
        # Arrays from another process are read-only, which would compile a kernel anew.
        return np.require(array, requirements=["W", "A"])

    codes = features.codes
    by_row = codes.flags.c_contiguous
    return Table(
        cells=own(codes.ravel("K")),
        has_missing=own(features.has_missing),
        edges=own(features.bins.edges),
        edge_starts=own(features.bins.starts),
        row_step=codes.shape[1] if by_row else 1,
        feature_step=1 if by_row else len(codes),
        marks=marks,
        bits=own(features.bits),
    )


def _seeds(random_state: Seed, settings: ForestSettings) -> Array:
    rng = check_random_state(random_state)
    return rng.randint(2**63, size=settings.n_estimators, dtype=np.uint64)


def _check_amounts(name: str, amounts: Floats) -> None:
    if not (amounts.min() >= 0 and amounts.max() < np.inf):
        place = tuple(np.argwhere(~((amounts >= 0) & (amounts < np.inf)))[0])
        problem = f"{name} is {amounts[place]}; use a finite number from 0 up."
        raise RowError(place[0], problem)


def _scaled(weights: Floats) -> Floats:
    """Bring the weights into the range where float32 can square their sums."""
    if not weights.any():
        raise InputError("Every row has weight zero; give some a positive weight.")
    return np.where(weights > 0, (weights / weights.max()).clip(1e-12), 0)


def _numbered(groups: Any, n_rows: int) -> Array | None:
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (n_rows,):
        raise InputError(f"groups has shape {groups.shape}; pass {n_rows} values.")
    return np.unique(groups, return_inverse=True)[1]
