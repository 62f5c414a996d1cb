"""The same classifiers on generated data of unusual shapes, beside scikit-learn's."""

import argparse
import warnings
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from alphacut import FuzzyLabels, InputError
from benchmarks._common import print_table, timed
from benchmarks.learners import OURS, PRECISE, predictions, warm_up

# Rows, features and classes.
SHAPES = {
    "tall": (100_000, 50, 5),
    "wide": (300, 5000, 3),
    "sparse": (5000, 20_000, 5),
    "many-classes": (5000, 30, 500),
}
NEW_ROWS = 1000


def generate(name):
    """Return features, classes and sets with one more class in half of the rows."""
    rng = np.random.default_rng(0)
    n_rows, n_features, n_classes = SHAPES[name]
    n_rows += NEW_ROWS
    y = rng.integers(n_classes, size=n_rows)
    if name == "sparse":
        words = (
            rng.zipf(1.3, (n_rows, 40))
            + (rng.random((n_rows, 40)) < 0.2) * y[:, None] * 50
        ) % n_features
        starts = np.arange(n_rows + 1, dtype=np.int32) * 40
        X = sparse.csr_array(
            (np.ones(words.size), words.ravel().astype(np.int32), starts),
            (n_rows, n_features),
        )
        X.sum_duplicates()
    else:
        centres = rng.normal(size=(n_classes, n_features)) * 5 / n_features**0.5
        X = centres[y] + rng.normal(size=(n_rows, n_features))
    other = np.where(rng.random(n_rows) < 0.5, rng.integers(n_classes, size=n_rows), y)
    sets = (y[:, None] == np.arange(n_classes)) | (
        other[:, None] == np.arange(n_classes)
    )
    return X, y, FuzzyLabels(sets)


def measure(model, X, y, truth):
    work = partial(predictions, model, X[NEW_ROWS:], y[NEW_ROWS:], X[:NEW_ROWS])
    try:
        seconds, predicted = timed(work)
    except InputError:
        return "refused"
    return f"{seconds:.2g} s, {np.mean(predicted == truth[:NEW_ROWS]):.0%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    table = {}
    for shape in args.shapes:
        X, y, sets = generate(shape)
        for peer, methods in PRECISE.items():
            for method in methods:
                warm_up(OURS[method], np.eye(60), np.arange(60) % 3)
                row = table.setdefault(method, {"method": method})
                row[shape] = measure(OURS[method], X, sets, y)
            # scikit-learn's MLP takes minutes at these sizes.
            if "mlp" not in methods:
                name = type(peer).__name__
                scaler = StandardScaler(with_mean=shape != "sparse")
                row = table.setdefault(name, {"method": f"{name}, true labels"})
                row[shape] = measure(make_pipeline(scaler, clone(peer)), X, y, y)
    print_table(list(table.values()))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
