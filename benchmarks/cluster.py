"""RRL on a local Dask cluster: a frame in class order, and the command on a file."""

import argparse
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from distributed import LocalCluster

import alphacut.dask
from alphacut import FuzzyLabels, RRLClassifier
from benchmarks._common import print_table, timed
from benchmarks.forest_scale import N_TEST, make_table

N_PARTITIONS = 10
# The command, which then prints its own peak memory.
COMMAND = """
import atexit
from alphacut.cli._app import main
from benchmarks._common import peak_megabytes
atexit.register(lambda: print(peak_megabytes()))
main()
"""


def make_frames(n_rows):
    """Return training rows in class order, test rows, and the test rows' classes."""
    X, y = make_table(n_rows + N_TEST)
    names = np.array(["a", "b", "c", "d"], dtype=object)
    rng = np.random.default_rng(1)
    other = names[(y + rng.integers(1, 4, len(y))) % 4]
    cells = np.where(rng.random(len(y)) < 0.3, names[y] + "|" + other, names[y])
    table = pd.DataFrame(X).add_prefix("x").assign(label=cells)
    return table.iloc[np.argsort(y[:n_rows])], table[n_rows:], names[y[n_rows:]]


@contextmanager
def cluster_of(n_workers):
    """Yield the address of warm one-thread workers, to which Dask's work then goes."""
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
        yield cluster.scheduler_address


def warm_up():
    """Import the library and load its kernels."""
    table = pd.DataFrame({"x": [0.0, 1.0, 5.0]})
    RRLClassifier(1).fit(table, FuzzyLabels.parse(["a", "b", "a|b"]))


def on_a_frame(options):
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
                fit = partial(
                    alphacut.dask.fit, model, dd.read_parquet(folder), "label"
                )
                with cluster_of(n_workers):
                    seconds, _ = timed(fit)
            else:
                X, y = train.drop(columns="label"), FuzzyLabels.parse(train["label"])
                seconds, _ = timed(lambda m=model, X=X, y=y: m.fit(X, y))
            accuracy = np.mean(model.predict(test) == truth)
            workers = n_workers or "in memory"
            rows.append({"workers": workers, "seconds": seconds, "accuracy": accuracy})
    print_table(rows, digits=4)


def on_a_file(options):
    """Run `alphacut fit` on CSV files that hold the same rows several times."""
    cells = pa.table(make_frames(options.rows)[0].round(4).reset_index(drop=True))
    rows = []
    with tempfile.TemporaryDirectory() as folder, cluster_of(2) as address:
        path = Path(folder, "table.csv")
        command = [sys.executable, "-c", COMMAND, "fit", path, "--label", "label"]
        command += ["--method", "rrl", "--set", f"n_estimators={options.trees}"]
        command += ["-o", Path(folder, "model")]
        for copies in options.copies:
            pyarrow.csv.write_csv(pa.concat_tables([cells] * copies), path)
            row = {"rows": f"{copies * options.rows:,}"}
            row["file MB"] = path.stat().st_size / 2**20
            for name, more in {
                "cluster": ["--scheduler", address],
                "alone": [],
            }.items():
                run = partial(subprocess.check_output, [*command, *more], text=True)
                row[f"{name} s"], said = timed(run)
                row[f"{name} MB"] = float(said.split()[-1])
            rows.append(row)
            print(row, file=sys.stderr)
    print_table(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("part", choices=["frame", "file"])
    add("--rows", type=int, default=1_000_000)
    add("--trees", type=int, default=100)
    add("--workers", type=int, nargs="+", default=[0, 1, 2], help="0 is in memory")
    add("--copies", type=int, nargs="+", default=[1, 4], help="of the file's rows")
    options = parser.parse_args()
    (on_a_frame if options.part == "frame" else on_a_file)(options)


if __name__ == "__main__":
    main()
