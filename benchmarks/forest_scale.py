"""RRL on large generated tables: memory, many rows, one row, Ctrl-C, compilation."""

import argparse
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import alphacut
from benchmarks._common import peak_megabytes, print_table, timed

N_TEST = 20_000
FIRST_FIT = """
import time
from alphacut import FuzzyLabels, RRLClassifier
model, y = RRLClassifier(), FuzzyLabels.parse(["a", "b", "a|b"])
start = time.perf_counter()
model.fit([[0], [1], [2]], y).predict([[0]])
print(time.perf_counter() - start)
"""
INTERRUPTED_FIT = """
import signal, sys
import numpy as np
from sklearn.linear_model import LogisticRegression
import alphacut
from benchmarks.forest_scale import make_table
signal.signal(signal.SIGINT, signal.default_int_handler)
model, (X, y) = eval("alphacut." + sys.argv[1]), make_table(int(sys.argv[2]))
if "Regressor" in sys.argv[1]:
    y = alphacut.Intervals(np.where(y, y, -np.inf), y + 1)
elif "Ranker" in sys.argv[1]:
    y = alphacut.Rankings(X[:, :3].argsort().argsort() + 1)
model.fit(X[:300], y[:300])
print(flush=True)
while True:
    model.fit(X, y)
"""
INTERRUPTED = {
    "RRLClassifier(n_jobs=2)": 10**6,
    "RRLClassifier(estimator=LogisticRegression(), n_jobs=2)": 10**5,
    "AutoRegressor(n_jobs=2)": 10**6,
    "RRLRegressor(n_jobs=2)": 10**6,
    "GRMRegressor()": 10**6,
    "LocalRegressor(n_jobs=2)": 3 * 10**5,
    "PairwiseRanker(n_jobs=2)": 10**6,
    "PairwiseRanker(estimator=LogisticRegression(), n_jobs=2)": 10**5,
    "KNeighborsRanker(n_jobs=2)": 10**6,
}


def make_table(n_rows):
    """Return 50 features, of which 20 tell 4 classes of 2 clusters each apart."""
    rng = np.random.default_rng(0)
    centers = np.zeros((8, 50))
    centers[:, :20] = rng.choice([-0.5, 0.5], (8, 20))
    cluster = rng.integers(8, size=n_rows)
    X = rng.standard_normal((n_rows, 50))
    # In place and by blocks, so that making the table sets no memory peak.
    for first in range(0, n_rows, 10_000):
        X[first : first + 10_000] += centers[cluster[first : first + 10_000]]
    return X, cluster % 4


def make_model(name, n_trees):
    kind = alphacut.RRLClassifier if name == "RRL" else RandomForestClassifier
    return kind(n_trees, random_state=0)


def measure(name, n_rows, n_trees):
    X, y = make_table(n_rows + N_TEST)
    with threadpool_limits(1):
        make_model(name, 1).fit(X[:100], y[:100]).predict(X[:100])
        before = peak_megabytes()
        model = make_model(name, n_trees)
        seconds, predicted = timed(
            lambda: model.fit(X[:n_rows], y[:n_rows]).predict(X[n_rows:])
        )
    peak = peak_megabytes()
    row = {"model": name, "rows": n_rows, "trees": n_trees, "seconds": seconds}
    row["accuracy"] = np.mean(predicted == y[n_rows:])
    row |= {"process peak, MB": peak, "added by the fit, MB": peak - before}
    row["pickle, MB"] = len(pickle.dumps(model)) / 2**20
    if name == "RRL" and n_rows <= 200_000:
        with tempfile.TemporaryDirectory() as folder:
            alphacut.save(model, path := Path(folder, "model"))
            row["model file, MB"] = path.stat().st_size / 2**20
    return row


def in_fresh_processes(*cases):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print_table([pool.submit(measure, *case).result() for case in cases])


def single_row():
    X, y = make_table(5000 + 200)
    rows = []
    for name in ("RRL", "scikit-learn"):
        model = make_model(name, 100).fit(X[:5000], y[:5000])
        times = [timed(lambda m=model, x=x: m.predict(x[None]))[0] for x in X[5000:]]
        rows.append({"model": name, "median, µs": 1e6 * np.median(times)})
    print_table(rows)


def text():
    """Fit 6,000 texts of 80 words from 20,000, whose frequencies vary by class."""
    rng = np.random.default_rng(0)
    chances = rng.lognormal(0, 0.5, (5, 20_000)) / np.arange(10, 20_010)
    words = [rng.choice(20_000, 1600 * 80, p=row / row.sum()) for row in chances]
    cells = (
        np.arange(8000).repeat(80).astype(np.int32),
        np.concatenate(words, dtype="i4"),
    )
    X, y = sparse.csr_array((np.ones(8000 * 80), cells)), np.arange(8000) // 1600
    is_new, rows = np.arange(8000) % 4 == 0, []
    for name in ("RRL", "scikit-learn"):
        make_model(name, 1).fit(X[::50], y[::50]).predict(X[::50])
        fit, model = timed(partial(make_model(name, 100).fit, X[~is_new], y[~is_new]))
        predict, score = timed(partial(model.score, X[is_new], y[is_new]))
        rows.append({"model": name, "fit": fit, "predict": predict, "accuracy": score})
    print_table(rows)


def interrupts():
    rows = []
    for model, n_rows in INTERRUPTED.items():
        command = [sys.executable, "-c", INTERRUPTED_FIT, model, str(n_rows)]
        rows.append({"model": f"`{model}`", "rows": f"{n_rows:,}"})
        for delay in (1, 4):
            pipe = subprocess.PIPE
            with subprocess.Popen(command, stdout=pipe, stderr=pipe) as process:
                process.stdout.readline()
                time.sleep(delay)
                process.send_signal(signal.SIGINT)
                waited, (_, errors) = timed(partial(process.communicate, timeout=60))
            if not errors.endswith(b"KeyboardInterrupt\n"):
                raise RuntimeError(errors.decode())
            rows[-1][f"after {delay} s"] = waited
    print_table(rows, 2)


def compilation():
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        first, cached = (
            float(
                subprocess.check_output(
                    [sys.executable, "-c", FIRST_FIT], env=environment
                )
            )
            for _ in range(2)
        )
    print_table([{"first fit, s": first, "from the cache, s": cached}])


PARTS = {
    "memory": lambda: in_fresh_processes(
        ("RRL", 200_000, 100), ("scikit-learn", 200_000, 100)
    ),
    "million": lambda: in_fresh_processes(
        ("RRL", 10**6, 3), ("scikit-learn", 10**6, 3)
    ),
    "growth": lambda: in_fresh_processes(("RRL", 10**5, 100), ("RRL", 10**6, 100)),
    "ten-million": lambda: in_fresh_processes(("RRL", 10**7, 10)),
    "text": text,
    "interrupts": interrupts,
    "single-row": single_row,
    "compilation": compilation,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    for part in parser.parse_args().parts:
        PARTS[part]()


if __name__ == "__main__":
    main()
