"""Every estimator on generated tables of many shapes, beside a scikit-learn baseline.

Ours learns from imprecise labels and the baseline from the true ones, each on one
thread. Save and load stand beside pickle.
"""

import argparse
import multiprocessing
import pickle
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata
from sklearn import discriminant_analysis, ensemble, linear_model, neighbors, svm
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import alphacut
from benchmarks._common import geometric_mean, print_table, timed

# Rows, features and classes.
SHAPES = {
    "small": (300, 12, 3),
    "tall": (20_000, 12, 4),
    "wide": (400, 2_000, 4),
    "sparse": (2_000, 3_000, 4),
    "one-hot": (3_000, 200, 4),
    "500 classes": (4_000, 20, 500),
    "unlabelled": (4_000, 20, 4),
}
N_TEST = 1_000


def scaled(model):
    return make_pipeline(StandardScaler(with_mean=False), model)


def lda_neighbours():
    projection = discriminant_analysis.LinearDiscriminantAnalysis()
    return make_pipeline(projection, neighbors.KNeighborsClassifier())


BASELINES = {
    "AutoClassifier": ensemble.RandomForestClassifier(),
    "RRLClassifier": ensemble.RandomForestClassifier(),
    "GRMLinearClassifier": scaled(linear_model.LogisticRegression()),
    "GRMMLPClassifier": scaled(MLPClassifier()),
    "POPClassifier": scaled(MLPClassifier()),
    "PseudoLabelClassifier": scaled(linear_model.LogisticRegression()),
    "FuzzyKNeighborsClassifier": scaled(neighbors.KNeighborsClassifier()),
    "FuzzyRadiusNeighborsClassifier": scaled(neighbors.KNeighborsClassifier()),
    "DELINClassifier": lda_neighbours(),
    "GaussianClassifier": discriminant_analysis.LinearDiscriminantAnalysis(),
    "FuzzySVC": scaled(svm.SVC()),
    "AutoRegressor": ensemble.RandomForestRegressor(max_features=0.33),
    "RRLRegressor": ensemble.RandomForestRegressor(max_features=0.33),
    "GRMRegressor": scaled(linear_model.Ridge()),
    "LocalRegressor": scaled(neighbors.KNeighborsRegressor()),
    "PairwiseRanker": ensemble.RandomForestRegressor(max_features="sqrt"),
    "KNeighborsRanker": scaled(neighbors.KNeighborsRegressor()),
}
DENSE_BASELINES = {"DELINClassifier", "GaussianClassifier"}


def make_features(shape, rng):
    """Return features, and the few hidden numbers a row that they reflect."""
    n_rows, n_features, _ = SHAPES[shape]
    hidden = rng.standard_normal((n_rows + N_TEST, 6))
    X = hidden @ rng.standard_normal((6, n_features))
    X += 1.5 * rng.standard_normal(X.shape)
    if shape == "sparse":
        X = sparse.csr_array(np.where(np.quantile(X, 0.99) < X, X, 0))
    elif shape == "one-hot":
        blocks = X.reshape(len(X), -1, 10)
        X = 1.0 * (blocks == blocks.max(axis=2, keepdims=True)).reshape(X.shape)
    return X, hidden


def make_labels(name, shape, hidden, rng):
    """Return the truth, and labels that blur it."""
    n_classes = SHAPES[shape][2]
    is_blank = rng.random(len(hidden)) < (0.95 if shape == "unlabelled" else 0)
    directions = rng.standard_normal((6, n_classes))
    scores = hidden @ (directions / np.linalg.norm(directions, axis=0))
    if name.endswith("Regressor"):
        truth = scores[:, 0] + np.sin(2 * scores[:, 1])
        lower = np.where(is_blank, -np.inf, np.floor(truth))
        return truth, alphacut.Intervals(lower, np.where(is_blank, np.inf, lower + 1))
    if name.endswith("Ranker"):
        truth = rankdata(scores, axis=1)
        is_hidden = is_blank[:, None] | (rng.random(truth.shape) < 0.3)
        return truth, alphacut.Rankings(np.where(is_hidden, np.nan, truth))
    truth = scores.argmax(axis=1)
    sets = is_blank[:, None] | (rng.random(scores.shape) < 0.8 / n_classes)
    sets[np.arange(len(truth)), truth] = True
    return truth, alphacut.FuzzyLabels.from_sets(sets)


def time_steps(model, X, y, X_test, save, load):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        return {
            "fit": timed(lambda: model.fit(X, y))[0],
            "predict": timed(lambda: model.predict(X_test))[0],
            "one row": timed(lambda: model.predict(X_test[:1]), 5)[0],
            "save": timed(lambda: save(model, path))[0],
            "load": timed(lambda: load(path))[0],
        }


def measure(name, shape, ours):
    rng = np.random.default_rng(2027)
    X, hidden = make_features(shape, rng)
    truth, labels = make_labels(name, shape, hidden, rng)
    if ours:
        model, y, files = (
            getattr(alphacut, name)(),
            labels,
            (alphacut.save, alphacut.load),
        )
    else:
        model, y = BASELINES[name], truth
        X = X.toarray() if shape == "sparse" and name in DENSE_BASELINES else X
        files = (
            lambda model, path: path.write_bytes(pickle.dumps(model)),
            lambda path: pickle.loads(path.read_bytes()),
        )
    try:
        return time_steps(model, X[N_TEST:], y[N_TEST:], X[:N_TEST], *files)
    except alphacut.InputError:
        return "refused"


def capped(work, seconds):
    """Run in a fork, which keeps the loaded kernels and can be stopped."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(work).get(seconds)
        except multiprocessing.TimeoutError:
            return f"over {seconds:g} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimators", nargs="+", default=list(BASELINES))
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES))
    parser.add_argument("--cap", type=float, default=30, help="seconds for one cell")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    fits, ratios, baselines = [], [], {}
    for name in arguments.estimators:
        measure(name, "small", ours=True)
        fits.append({"fit seconds (baseline's)": name})
        speedups = []
        for shape in arguments.shapes:
            if shape == "500 classes" and name.endswith(("Regressor", "Ranker")):
                fits[-1][shape] = ""
                continue
            ours = capped(partial(measure, name, shape, True), arguments.cap)
            key = (repr(BASELINES[name]), name.endswith("Ranker"), shape)
            if key not in baselines:
                baselines[key] = capped(
                    partial(measure, name, shape, False), arguments.cap
                )
            theirs = baselines[key]
            shown = (
                t if isinstance(t, str) else f"{t['fit']:.2g}" for t in (ours, theirs)
            )
            fits[-1][shape] = "{} ({})".format(*shown)
            if not isinstance(ours, str) and not isinstance(theirs, str):
                speedups.append(pd.Series(theirs) / pd.Series(ours))
        ratios.append({"times faster than the baseline": name})
        for step, values in pd.DataFrame(speedups).items():
            ratios[-1][step] = f"{geometric_mean(values):.2g} ({values.min():.2g})"
    print_table(fits)
    print("Geometric mean over the shapes (and the worst shape):\n")
    print_table(ratios)


if __name__ == "__main__":
    main()
