"""The regressors for intervals, against XGBoost AFT and scikit-learn's forest."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import alphacut
from alphacut import Intervals
from alphacut.metrics import mean_squared_distance
from benchmarks._common import (
    geometric_mean,
    load_interval,
    load_ranking,
    load_uci,
    make_parser,
    print_table,
    timed,
)

REAL = ("neuroblastoma", "chipseq_ATAC_adipose")
# Tables of precise numbers: the folder, the set, and the column to predict.
TABLES = {
    "calhousing": (load_ranking, "calhousing", 0),
    "cpu": (load_ranking, "cpu", 0),
    "elevators": (load_ranking, "elevators", 0),
    "htru": (load_uci, "htru", 1),
    "frog": (load_uci, "frog-family", 5),
    "mice": (load_uci, "mice", 10),
    "pen": (load_uci, "pen", 8),
    "robot": (load_uci, "robot", 12),
    "wifi": (load_uci, "wifi", 0),
}
GENERATED = {
    "friedman1": partial(datasets.make_friedman1, noise=1.0),
    "friedman2": partial(datasets.make_friedman2, noise=125.0),
    "friedman3": partial(datasets.make_friedman3, noise=0.1),
    "linear": partial(datasets.make_regression, n_features=20, noise=50.0),
}
PRECISE = ("diabetes", *GENERATED, *TABLES)


def load_precise(data, name, most_rows):
    """Return features and an exact target."""
    if name == "diabetes":
        return datasets.load_diabetes(return_X_y=True)
    if name in GENERATED:
        return GENERATED[name](most_rows, random_state=0)
    load, source, column = TABLES[name]
    table = np.random.default_rng(0).permutation(load(data, source)[0])[:most_rows]
    return np.delete(table, column, axis=1), table[:, column].copy()


def brackets(values):
    """Report each value as one of five brackets, the outer two of them open."""
    edges = np.unique(np.quantile(values, [0.15, 0.4, 0.6, 0.85]))
    place = np.searchsorted(edges, values)
    edges = np.concatenate([[-np.inf], edges, [np.inf]])
    return Intervals(edges[place], edges[place + 1])


def midpoints(y):
    """Take each bracket's middle; an open one gets the mean width of the others."""
    half = np.mean((y.upper - y.lower)[y.is_bounded]) / 2
    lower = np.where(np.isfinite(y.lower), y.lower, y.upper - 2 * half)
    return (lower + np.where(np.isfinite(y.upper), y.upper, lower + 2 * half)) / 2


def xgboost_aft(python, X, y, X_test):
    with tempfile.TemporaryDirectory() as folder:
        fold, answer = Path(folder, "fold.npz"), Path(folder, "answer.npz")
        np.savez(fold, X=X, lower=y.lower, upper=y.upper, X_test=X_test)
        script = Path(__file__).with_name("_xgboost_aft.py")
        subprocess.run([python, script, fold, answer], check=True)
        with np.load(answer) as stored:
            return {f"XGBoost {name}": values for name, values in stored.items()}


def ours():
    return {
        "AutoRegressor": alphacut.AutoRegressor(random_state=0),
        "RRLRegressor": alphacut.RRLRegressor(random_state=0),
        "GRMRegressor": alphacut.GRMRegressor(),
    }


def predictions(X, y, X_test, xgboost):
    found = {name: model.fit(X, y).predict(X_test) for name, model in ours().items()}
    return found | (xgboost_aft(xgboost, X, y, X_test) if xgboost else {})


def real_intervals(arguments):
    """Mean squared distance to held-out intervals, over five folds."""
    for name in REAL:
        if arguments.sets and name not in arguments.sets:
            continue
        X, lower, upper = load_interval(arguments.data, name)
        y, folds = Intervals(lower, upper), []
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            found = predictions(X[train], y[train], X[test], arguments.xgboost)
            folds.append(
                {k: mean_squared_distance(y[test], p) for k, p in found.items()}
            )
        yield {"set": name, **pd.DataFrame(folds).mean()}


def coarsened(arguments):
    """Squared error against the hidden value over its variance, on a test third."""
    for name in arguments.sets or PRECISE:
        X, truth = load_precise(arguments.data, name, arguments.rows)
        X, X_test, truth, hidden = train_test_split(
            X, truth, test_size=1 / 3, random_state=0
        )
        y = brackets(truth)
        found = predictions(X, y, X_test, arguments.xgboost)
        forest = RandomForestRegressor(random_state=0).fit(X, midpoints(y))
        found["forest on midpoints"] = forest.predict(X_test)
        yield {"set": name} | {k: 1 - r2_score(hidden, p) for k, p in found.items()}


def forest_speed(arguments):
    """Fit plus predict on exact targets, with 100 trees and one thread."""
    for name in arguments.sets or PRECISE:
        X, y = load_precise(arguments.data, name, arguments.rows)
        X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, random_state=0)
        row = {"set": name, "rows": len(X), "features": X.shape[1]}
        for label, model in {
            "ours": alphacut.RRLRegressor(random_state=0),
            "scikit-learn": RandomForestRegressor(random_state=0),
        }.items():
            clone(model).set_params(n_estimators=1).fit(X, y).predict(X_test)
            row[f"{label} s"], predicted = timed(
                partial(fit_predict, model, X, y, X_test)
            )
            row[f"{label} R²"] = r2_score(y_test, predicted)
        yield row | {"speed-up": row["scikit-learn s"] / row["ours s"]}


def fit_predict(model, X, y, X_test):
    return model.fit(X, y).predict(X_test)


def weighted_least_squares(X, y, queries, locality):
    """Solve each query's normal equations with NumPy."""
    design = np.column_stack([X, np.ones(len(X))])
    squares, answers = np.sum(X**2, axis=1), []
    for query in queries:
        distances = squares - 2 * X @ query + query @ query
        scaled = design.T * np.exp(-((locality / X.shape[1]) ** 2) * distances)
        line = np.linalg.solve(scaled @ design, scaled @ y)
        answers.append(query @ line[:-1] + line[-1])
    return np.array(answers)


def local_speed(arguments):
    """Seconds for 1,000 queries on 10,000 rows."""
    for n_features in (2, 10, 30):
        X, y = datasets.make_friedman1(
            11_000, max(n_features, 5), noise=1, random_state=0
        )
        X = scale(X[:, :n_features])
        X, queries, y = X[:10_000], X[10_000:], y[:10_000]
        for locality in (0.5, alphacut.LocalRegressor().fit(X, y).locality_):
            row = {"features": n_features, "locality": locality}
            row["NumPy"] = timed(
                partial(weighted_least_squares, X, y, queries, locality)
            )[0]
            for discount in ("weights", "interval", "triangle"):
                model = alphacut.LocalRegressor(discount, locality).fit(X, y)
                row[discount] = timed(partial(model.predict, queries))[0]
            yield row | {"interval / NumPy": row["interval"] / row["NumPy"]}


PARTS = {
    "real": real_intervals,
    "brackets": coarsened,
    "forest-speed": forest_speed,
    "local-speed": local_speed,
}


def main():
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--xgboost", help="a Python that has xgboost installed")
    parser.add_argument("--rows", type=int, default=6000, help="most rows of a table")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        table = pd.DataFrame(PARTS[arguments.part](arguments))
    if "set" in table:
        means = table.select_dtypes(float).apply(geometric_mean)
        blank = dict.fromkeys(table, "")
        table = [*table.to_dict("records"), {**blank, "set": "geometric mean", **means}]
    print_table(table)


if __name__ == "__main__":
    main()
