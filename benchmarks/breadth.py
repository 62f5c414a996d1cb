"""AutoClassifier under every kind of imprecision, beside the plain pipelines."""

import time
import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from sklearn.exceptions import ConvergenceWarning

from alphacut import AutoClassifier, datasets
from benchmarks._common import load_uci, make_parser, print_table
from benchmarks._plain import plain_predictions

# Defaults are chosen on the first half alone. The frogs share one table of features.
HALVES = {
    "development": "avila cancerwisconsin car credit digits hcv ionosfera mice "
    "myocardial occupancy robot vowel wine",
    "report": "banknote diabetes frog-family frog-genus frog-species htru iranian "
    "iris mushroom obesity pen shill sonar wifi",
}
TRAINING_ROWS, TEST_ROWS = 800, 2000


def make_case(data, name, kind, seed):
    """Return features, imprecise labels and true classes, then the test rows."""
    X, y = load_uci(data, name)
    classes, y = np.unique(y, return_inverse=True)
    seed = zlib.crc32(f"{name} {kind} {seed}".encode())
    order = np.random.default_rng(seed).permutation(len(y))
    train, test = np.split(order, [min(TRAINING_ROWS, int(0.7 * len(y)))])
    labels = datasets.simulate_imprecision(
        X[train], y[train], kind, classes=np.arange(len(classes)), random_state=seed
    )
    return X[train], labels, y[train], X[test[:TEST_ROWS]], y[test[:TEST_ROWS]]


def best_plain(X, labels, X_test, y_test):
    """Return the accuracy of the plain pipeline that is best in hindsight."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        predicted = plain_predictions(X, labels, X_test)
    return max(np.mean(each == y_test) for each in predicted.values())


def measure(case, make_model=AutoClassifier):
    """Fit one case, and return its figures as shares."""
    X, labels, y, X_test, y_test = case
    start = time.perf_counter()
    model = make_model(random_state=0).fit(X, labels)
    seconds = time.perf_counter() - start
    proba, recovered = model.predict_proba(X_test), model.label_proba_
    accuracy = np.mean(proba.argmax(axis=1) == y_test)
    is_labelled = labels.is_labelled
    right, by_features = (
        np.mean((each.argmax(axis=1) == y)[is_labelled])
        for each in (recovered, model.feature_proba_)
    )
    sets = model.predict_set(X_test, 0.9)
    frequencies = np.bincount(y, minlength=proba.shape[1]) / len(y)
    return {
        "accuracy": accuracy,
        "excess confidence": proba.max(axis=1).mean() - accuracy,
        "90% sets cover": sets[np.arange(len(y_test)), y_test].mean(),
        "recovered": right,
        "its excess confidence": recovered[is_labelled].max(axis=1).mean() - right,
        "over the features": right - by_features,
        "commonest class's bias": (recovered.mean(axis=0) - frequencies)[
            frequencies.argmax()
        ],
        "seconds": seconds,
    }


def run_case(args, name, kind, seed, make_model):
    case = X, labels, _, X_test, y_test = make_case(args.data, name, kind, seed)
    plain = Memory(args.cache, verbose=0).cache(best_plain)(X, labels, X_test, y_test)
    figures = measure(case, make_model)
    return {"kind": kind, "data": name, "lead": figures["accuracy"] - plain, **figures}


def run(args, make_model=AutoClassifier):
    """Return a row of figures for each kind, set and seed."""
    return pd.DataFrame(
        Parallel(args.jobs)(
            delayed(run_case)(args, name, kind, seed, make_model)
            for kind in args.kinds
            for name in args.sets or HALVES[args.half].split()
            for seed in range(args.seeds)
        )
    )


def by_kind(cases):
    """Average each kind's figures, in points."""
    points = 100 * cases.set_index("kind").drop(columns=["data", "seconds"])
    return points.groupby("kind", sort=False).mean()


def summary(cases):
    kinds = by_kind(cases)
    return {
        "mean lead": kinds["lead"].mean(),
        "worst kind's lead": kinds["lead"].min(),
        "cases 3 behind, %": 100 * np.mean(cases["lead"] < -0.03),
        "least excess confidence": kinds["excess confidence"].min(),
        "most excess confidence": kinds["excess confidence"].max(),
        "worst kind's coverage": kinds["90% sets cover"].min(),
        "recovered": kinds["recovered"].mean(),
        "worst case over the features": 100 * cases["over the features"].min(),
        "seconds a fit": cases["seconds"].mean(),
    }


def breadth_parser(description):
    parser = make_parser(description)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--kinds", nargs="+", default=datasets.IMPRECISION_KINDS)
    parser.add_argument("--seeds", type=int, default=1, help="splits of each set")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--cache", type=Path, help="keeps the plain pipelines' scores")
    return parser


if __name__ == "__main__":
    parser = breadth_parser(__doc__)
    parser.add_argument("--cases", type=Path, help="write each case to this CSV file")
    arguments = parser.parse_args()
    found = run(arguments)
    if arguments.cases:
        found.to_csv(arguments.cases, index=False)
    print_table(by_kind(found).round(1).reset_index())
    print_table([summary(found)])
