"""Growing RRL's trees on the workers."""

import logging
from dataclasses import replace
from typing import Any

import dask
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from alphacut._errors import InputError, suggest
from alphacut._parameters import check_count
from alphacut._progress import progress
from alphacut._typing import Array, Floats, Seed
from alphacut.base._weights import class_factors
from alphacut.classify._rrl import RRLClassifier
from alphacut.dask._cluster import map_in_order
from alphacut.dask._predict import check_frame
from alphacut.dask._schema import Layout, Schema, agree, digest, locating
from alphacut.engines.forest import (
    BinnedFeatures,
    Forest,
    ForestSettings,
    grow_classifier,
)

_SHARD_ROWS = 500_000
_SHARD_BYTES = 2**30
_TREES_A_TASK = 5

Rows = tuple[Array, Floats, Floats]


def fit(
    estimator: RRLClassifier,
    frame: Any,
    label: Any,
    *,
    weight: Any = None,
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
        It is fitted in place, and returned.
    frame : dask.dataframe.DataFrame
        Every column but `label` and `weight` is a feature. It is read twice.
    label : str
        The column of labels, which may use the text notation.
    weight : str, optional
        A column of sample weights.
    max_rows : int, optional
        Most rows in a shard. By default 500,000, or as many as fit in 1 GiB.
    **notation
        Arguments of `FuzzyLabels.parse`, such as `classes`.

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
    _check_estimator(estimator)
    check_frame(frame)
    settings = estimator._settings()
    if max_rows is not None:
        check_count("max_rows", max_rows)
    if estimator.oob_score:
        raise InputError(
            "A fit on a Dask frame has no out-of-bag score. Set oob_score=False, and "
            "score held-out rows with alphacut.dask.predict."
        )
    for name in (label,) if weight is None else (label, weight):
        if name not in frame.columns:
            hint = suggest(name, frame.columns)
            raise InputError(f"The frame has no column {name!r}.{hint}")

    seed = _fixed(estimator.random_state)
    layout = Layout(list(frame.columns), label, weight, notation)
    partitions = frame.to_delayed()
    digests = [
        dask.delayed(digest)(partition, index, len(partitions), layout, seed)
        for index, partition in enumerate(partitions)
    ]
    schema = dask.delayed(agree)(digests, layout, clone(estimator)).persist()
    reader, n_rows = dask.compute(schema.reader, schema.n_rows)
    n_shards = _count_shards(sum(n_rows), reader, max_rows)
    n_used = min(n_shards, settings.n_estimators)

    deal = dask.delayed(_deal, nout=n_used + 1)
    firsts = np.cumsum([0, *n_rows])
    *hands, tallies = zip(
        *(
            deal(partition, index, layout, schema, (firsts[index], n_shards, seed))
            for index, partition in enumerate(partitions)
            if n_rows[index]
        ),
        strict=True,
    )
    forests = []
    for pieces, trees in zip(
        hands, np.array_split(range(settings.n_estimators), n_used), strict=True
    ):
        shard = dask.delayed(_stack)(pieces, schema, settings, seed)
        forests += [dask.delayed(_grow)(shard, task) for task in _tasks(trees)]
    grown, tallied = dask.compute(forests, tallies)

    drawn, allowed = np.sum(tallied, axis=0)
    _adopt(estimator, reader)
    estimator.unseen_classes_ = reader.classes_[allowed == 0]
    estimator.class_factors_ = class_factors(
        estimator.class_weight, reader.classes_, drawn
    )
    estimator.ensemble_ = Forest.join(grown)
    return estimator


def fit_table(
    estimator: RRLClassifier,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
) -> RRLClassifier:
    """Do as `estimator.fit`, with the trees grown on the current cluster's workers.

    This is for a table that fits in memory, and gives the trees that `fit` would grow.
    """
    _check_estimator(estimator)

    def grow(
        *arguments: Any, random_state: Seed, n_jobs: Any, **options: Any
    ) -> Forest:
        job = arguments, options | {"random_state": _fixed(random_state)}
        tasks = _tasks(np.arange(estimator.n_estimators))
        forests = []
        with progress("Growing trees", estimator.n_estimators) as advance:
            for forest in map_in_order(_grow_with_bags, job, tasks):
                forests.append(forest)
                advance(forest.n_trees)
        return Forest.join(forests, same_rows=True)

    return estimator._fit(X, y, sample_weight, groups, grow)


def _check_estimator(estimator: Any) -> None:
    if not isinstance(estimator, RRLClassifier) or estimator.estimator is not None:
        raise InputError(
            f"A cluster trains RRL on its own trees, not {estimator!r}. Use "
            "RRLClassifier() or --method rrl, or train on one machine."
        )


def _fixed(random_state: Seed) -> int:
    """Return a seed with which a task that runs again does the same."""
    rng = check_random_state(random_state)
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(rng.randint(2**31))


def _count_shards(n_rows: int, reader: Any, max_rows: int | None) -> int:
    if not n_rows:
        raise InputError("Every weight is zero; give some row a positive one.")
    row_bytes = 4 * reader._n_encoded + 32 * len(reader.classes_) + 100
    max_rows = max_rows or min(_SHARD_ROWS, _SHARD_BYTES // row_bytes)
    n_shards = -(-n_rows // max_rows)
    if n_shards > reader.n_estimators:
        logging.getLogger("alphacut").warning(
            f"{reader.n_estimators:,} trees of at most {max_rows:,} rows learn from a "
            f"random {reader.n_estimators / n_shards:.1%} of the {n_rows:,} rows. "
            "Raise n_estimators or max_rows to use more."
        )
    return n_shards


def _tasks(trees: Array) -> list[slice]:
    parts = np.array_split(trees, -(-len(trees) // _TREES_A_TASK))
    return [slice(int(part[0]), int(part[-1]) + 1) for part in parts]


def _adopt(estimator: RRLClassifier, reader: RRLClassifier) -> None:
    """Replace what `estimator` has learned by what `reader` has."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
    estimator.__dict__.update(
        {k: v for k, v in vars(reader).items() if k.endswith("_")}
    )


def _deal(
    partition: pd.DataFrame,
    index: int,
    layout: Layout,
    schema: Schema,
    turn: tuple[int, int, int],
) -> list[Any]:
    """Return each shard's binned rows, then how far each class is drawn and allowed."""
    first, n_shards, seed = turn
    with locating(index):
        features = schema.reader._features(partition)
        labels = layout.read_labels(partition, classes=schema.reader.classes_)
        weights = layout.read_weights(partition)
    columns = schema.bins.transform(features).codes, labels.to_probabilities(), weights
    order = np.random.default_rng([seed, index, 1]).permutation(np.flatnonzero(weights))
    hands: list[Any] = []
    for shard in range(min(n_shards, schema.reader.n_estimators)):
        # Dealing goes on where the previous partition stopped, so shards are even.
        rows = np.sort(order[(shard - first) % n_shards :: n_shards])
        hands.append(tuple(column[rows] for column in columns))
    allowed = (weights * labels.is_labelled) @ labels.degrees
    return [*hands, np.array([weights @ columns[1], allowed])]


def _stack(
    pieces: list[Rows], schema: Schema, settings: ForestSettings, seed: int
) -> tuple[tuple, dict[str, Any]]:
    codes, probabilities, weights = map(np.concatenate, zip(*pieces, strict=True))
    arguments = BinnedFeatures(schema.bins, codes), probabilities, settings
    return arguments, {"sample_weight": weights, "random_state": seed}


def _grow_with_bags(job: tuple[tuple, dict[str, Any]], trees: slice) -> Forest:
    arguments, options = job
    return grow_classifier(*arguments, **options, only=trees)


def _grow(job: tuple[tuple, dict[str, Any]], trees: slice) -> Forest:
    return replace(_grow_with_bags(job, trees), in_bag=None)
