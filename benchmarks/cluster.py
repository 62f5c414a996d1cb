"""RRL on a local Dask cluster: a million rows stored in class order, as Parquet."""

import argparse
import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import LocalCluster

import alphacut.dask
from alphacut import FuzzyLabels, RRLClassifier
from benchmarks._common import print_table, timed
from benchmarks.forest_scale import N_TEST, make_table

N_PARTITIONS = 10


def make_frames(n_rows):
    """Return training rows in class order, test rows, and the test rows' classes."""
    X, y = make_table(n_rows + N_TEST)
    names = np.array(["a", "b", "c", "d"], dtype=object)
    rng = np.random.default_rng(1)
    other = names[(y + rng.integers(1, 4, len(y))) % 4]
    cells = np.where(rng.random(len(y)) < 0.3, names[y] + "|" + other, names[y])
    table = pd.DataFrame(X).add_prefix("x").assign(label=cells)
    return table.iloc[np.argsort(y[:n_rows])], table[n_rows:], names[y[n_rows:]]


def on_cluster(model, frame, n_workers):
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        alphacut.dask.connect(cluster.scheduler_address) as client,
    ):
        client.run(warm_up)
        return timed(lambda: alphacut.dask.fit(model, frame, "label"))[0]


def warm_up():
    """Import the library and load its kernels."""
    table = pd.DataFrame({"x": [0.0, 1.0, 5.0]})
    RRLClassifier(1).fit(table, FuzzyLabels.parse(["a", "b", "a|b"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument(
        "--workers", type=int, nargs="+", default=[0, 1, 2], help="0 is a fit in memory"
    )
    options = parser.parse_args()
    train, test, truth = make_frames(options.rows)
    warm_up()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for index, part in enumerate(np.array_split(range(len(train)), N_PARTITIONS)):
            path = Path(folder, f"{index}.parquet")
            train.iloc[part].to_parquet(path, index=False, use_dictionary=["label"])
        for n_workers in options.workers:
            model = RRLClassifier(options.trees, random_state=0)
            if n_workers:
                seconds = on_cluster(model, dd.read_parquet(folder), n_workers)
            else:
                X, y = train.drop(columns="label"), FuzzyLabels.parse(train["label"])
                seconds, _ = timed(lambda m=model, X=X, y=y: m.fit(X, y))
            accuracy = np.mean(model.predict(test) == truth)
            workers = n_workers or "in memory"
            rows.append({"workers": workers, "seconds": seconds, "accuracy": accuracy})
    print_table(rows, digits=4)


if __name__ == "__main__":
    main()
