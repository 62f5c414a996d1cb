"""AutoClassifier's time and memory, beside scikit-learn's default forest."""

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from alphacut import AutoClassifier
from alphacut.datasets import random_candidates
from benchmarks._common import (
    geometric_mean,
    load_uci,
    make_parser,
    peak_megabytes,
    print_table,
    set_names,
    timed,
)


def warm_up():
    X, y = make_classification(100, random_state=0)
    for dtype in (np.float32, np.float64):
        AutoClassifier().fit(X.astype(dtype), y).predict(X.astype(dtype))


def small(args):
    """Time both on up to 5,000 rows; Auto also on candidate sets."""
    rows = []
    for name in set_names(args.data, "uci", args.sets):
        X, y = load_uci(args.data, name)
        some = np.random.default_rng(0).permutation(len(y))[:5000]
        X, y = X[some], y[some]
        forest = seconds(RandomForestClassifier(random_state=0), X, y)
        sets = random_candidates(y, 0.3, random_state=0)
        rows.append(
            {
                "data": name,
                "rows": len(y),
                "forest, s": forest,
                "precise, ×": seconds(AutoClassifier(random_state=0), X, y) / forest,
                "sets, ×": seconds(AutoClassifier(random_state=0), X, sets) / forest,
            }
        )
    print_table(rows, 2)
    for column in ("precise, ×", "sets, ×"):
        ratios = [row[column] for row in rows]
        print(
            f"{column}: geometric mean {geometric_mean(ratios):.2f}, "
            f"worst {max(ratios):.2f}"
        )


def seconds(model, X, y):
    return timed(lambda: model.fit(X, y))[0]


def large(args):
    """Fit one model to 50 features and 5 classes, so that the peak is its own."""
    X, y = make_classification(
        args.rows + 10_000, 50, n_informative=15, n_classes=5, random_state=0
    )
    X_test, y_test, X, y = X[:10_000], y[:10_000], X[10_000:], y[10_000:]
    if args.forest:
        model = RandomForestClassifier(args.forest, random_state=0)
    else:
        model = AutoClassifier(random_state=0)
        y = random_candidates(y, 0.3, random_state=0)
    row = {"model": type(model).__name__, "rows": args.rows, "s": seconds(model, X, y)}
    accuracy = model.score(X_test, y_test)
    print_table([{**row, "peak, MB": peak_megabytes(), "accuracy": accuracy}])


def wide(args):
    """Fit 20,000 rows of 200,000 columns, of which 443,000 cells are filled."""
    rng = np.random.default_rng(0)
    y, rows = rng.integers(3, size=20_000), rng.integers(20_000, size=443_000)
    columns = (199_998 * rng.random(len(rows)) ** 3).astype(int)
    telling = columns // 3 * 3 + y[rows]
    columns = np.where(rng.random(len(rows)) < 0.15, telling, columns)
    X = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (20_000, 200_000))
    elapsed = seconds(AutoClassifier(random_state=0), X, y)
    print_table([{"s": elapsed, "peak, MB": peak_megabytes()}])


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, help="time so many generated rows instead")
    parser.add_argument("--forest", type=int, help="with --rows: a forest of this size")
    parser.add_argument("--wide", action="store_true", help="a sparse table instead")
    arguments = parser.parse_args()
    warm_up()
    (wide if arguments.wide else large if arguments.rows else small)(arguments)
