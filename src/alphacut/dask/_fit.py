"""Training RRL on a Dask frame, or on a table in memory."""

from dataclasses import replace
from typing import Any

import dask
import numpy as np
import pandas as pd
from sklearn.base import clone

from alphacut._errors import InputError, suggest
from alphacut._parameters import check_count
from alphacut._progress import progress
from alphacut._typing import Seed
from alphacut.classify import RRLClassifier
from alphacut.columns import REPEATED_ID, Hints
from alphacut.dask import _shards
from alphacut.dask._cluster import map_in_order
from alphacut.dask._predict import check_frame
from alphacut.dask._schema import Layout, agree, digest, locating
from alphacut.dask._shards import Plan, Rows
from alphacut.engines.forest import Forest, grow_classifier
from alphacut.labels import FuzzyLabels

_SCORED_ROWS = 20_000


def fit(
    estimator: RRLClassifier,
    frame: Any,
    label: Any,
    *,
    weight: Any = None,
    group: Any = None,
    max_rows: int | None = None,
    **notation: Any,
) -> RRLClassifier:
    """Train RRL on a Dask frame, which never leaves the workers.

    The workers bin their partitions and deal the rows at random into shards, so the
    order of the rows does not matter. Each tree learns from one shard. The model
    depends on the seed and the partitions, and not on the workers or their failures.

    Parameters
    ----------
    estimator : RRLClassifier
        It is fitted in place, and returned. With `oob_score`, about 20,000 random
        rows come to this machine for `oob_score_`, and there is no `oob_proba_`.
    frame : dask.dataframe.DataFrame
        Every column without another use is a feature. It is read twice, and a third
        time for `oob_score`.
    label : str
        The column of labels, which may use the text notation.
    weight : str, optional
        A column of sample weights.
    group : str, optional
        A column of groups, such as patients. A tree draws whole groups from its shard,
        and a row's out-of-bag score comes from the trees that saw none of its group.
        With `oob_score`, the default is any id that repeats, such as `patient_id`.
    max_rows : int, optional
        Most rows in a shard. By default 500,000, or as many as fit in 1 GiB.
    **notation
        Arguments of `FuzzyLabels.parse`, such as `classes`.

    Returns
    -------
    RRLClassifier

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> pets = ["cat", "cat|dog", "dog", "dog"]
    >>> table = pd.DataFrame({"kg": [3, 4, 30, 35] * 5, "pet": pets * 5})
    >>> frame = dd.from_pandas(table, npartitions=2)
    >>> model = fit(RRLClassifier(random_state=0), frame, label="pet")
    >>> model.predict(pd.DataFrame({"kg": [2, 40]})).tolist()
    ['cat', 'dog']
    """
    _shards.check_estimator(estimator)
    check_frame(frame)
    if max_rows is not None:
        check_count("max_rows", max_rows)
    if isinstance(notation.get("groups"), str):
        raise InputError("groups holds coarse class names; for a column, pass group=.")
    for name in (label, *(name for name in (weight, group) if name is not None)):
        if not isinstance(name, str | int):
            raise InputError(
                f"Name a column of the frame, not a {type(name).__name__}."
            )
        if name not in frame.columns:
            hint = suggest(name, frame.columns)
            raise InputError(f"The frame has no column {name!r}.{hint}")

    seed = _shards.fixed_seed(estimator.random_state)
    layout = Layout(list(frame.columns), label, weight, group, notation)
    partitions = frame.to_delayed()
    digests = [
        dask.delayed(digest)(partition, index, len(partitions), layout, seed)
        for index, partition in enumerate(partitions)
    ]
    reader, bins, sizes = dask.delayed(agree)(
        digests, layout, clone(estimator)
    ).compute()
    *firsts, n_rows = np.cumsum([0, *sizes]).tolist()
    if not n_rows:
        raise InputError("Every weight is zero; give some row a positive one.")
    if group is None and estimator.oob_score:
        ids = (n for n, why in reader.encoder_.left_out_.items() if why == REPEATED_ID)
        layout = replace(layout, group=next(ids, None))
    plan = Plan(reader, bins, _shards.count_shards(n_rows, reader, max_rows), seed)
    shared = dask.delayed((layout, plan), traverse=False)
    parts = [
        (partition, index, firsts[index], shared)
        for index, partition in enumerate(partitions)
        if sizes[index]
    ]
    scored = None
    if estimator.oob_score:
        draw = dask.delayed(_sample)
        scored = _joined(
            dask.compute(*(draw(*p, _SCORED_ROWS / n_rows) for p in parts))
        )
    dealt = [list(dask.delayed(_deal, nout=plan.n_hands + 1)(*part)) for part in parts]
    forests, tallies = dask.compute(
        _shards.lazy_forests(dealt, plan, scored and scored.keys),
        [hands[-1] for hands in dealt],
    )
    _shards.finish(estimator, reader, forests, tallies, scored)
    # Nothing says which of the frame's rows these would be.
    estimator.__dict__.pop("oob_proba_", None)
    return estimator


def fit_table(
    estimator: RRLClassifier,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
) -> RRLClassifier:
    """Do as `estimator.fit`, with the trees grown on the current cluster's workers.

    This is for a table that fits in memory, and gives the same trees.

    Parameters
    ----------
    estimator : RRLClassifier
    X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
    y : FuzzyLabels, Ratings or array-like
    sample_weight : array-like of shape (n_samples,), optional
    groups : array-like of shape (n_samples,), optional

    Returns
    -------
    RRLClassifier
    """
    _shards.check_estimator(estimator)

    def grow(
        *arguments: Any, random_state: Seed, n_jobs: Any, **options: Any
    ) -> Forest:
        job = arguments, options | {"random_state": _shards.fixed_seed(random_state)}
        tasks = _shards.tasks_of(np.arange(estimator.n_estimators))
        forests = []
        with progress("Growing trees", estimator.n_estimators) as advance:
            for forest in map_in_order(_grow, job, tasks):
                forests.append(forest)
                advance(forest.n_trees)
        return Forest.join(forests, same_rows=True)

    return estimator._fit(X, y, sample_weight, groups, grow)


def _grow(job: tuple[tuple, dict[str, Any]], trees: slice) -> Forest:
    arguments, options = job
    return grow_classifier(*arguments, **options, only=trees)


def _read(
    partition: pd.DataFrame, index: int, first: int, layout: Layout, plan: Plan
) -> Rows:
    """Encode a partition's rows, but for those of weight zero."""
    with locating(index):
        part = replace(Hints.of(partition), is_part=True).attach(partition)
        features = plan.reader._features(part)
        labels = layout.read_labels(partition, classes=plan.reader.class_order_)
        weights = layout.read_weights(partition)
    groups = None if layout.group is None else partition[layout.group]
    keys = _shards.keys_of(first - 1 + np.cumsum(weights > 0), groups)
    rows = Rows(features, labels._sorted(), weights, keys)
    return rows if weights.all() else rows.take(np.flatnonzero(weights))


def _deal(partition: Any, index: int, first: int, shared: Any) -> list[Any]:
    layout, plan = shared
    return _shards.deal(_read(partition, index, first, layout, plan), first, plan)


def _sample(partition: Any, index: int, first: int, shared: Any, share: float) -> Rows:
    layout, plan = shared
    rows = _read(partition, index, first, layout, plan)
    luck = np.random.default_rng([plan.seed, first, 1]).random(len(rows.keys))
    return rows.take(np.flatnonzero(luck < share))


def _joined(samples: tuple[Rows, ...]) -> Rows:
    features, degrees, weights, keys = map(np.concatenate, zip(*samples, strict=True))
    return Rows(
        features, FuzzyLabels(degrees, samples[0].labels.classes), weights, keys
    )
