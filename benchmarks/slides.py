"""The experiments of Hüllermeier's slides: thresholds, local lines and robust SVMs.

Label ranking as labels are deleted is in `benchmarks.rankings`.
"""

import numpy as np
from scipy import stats
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split

from alphacut import FuzzyLabels, FuzzySVC, LocalRegressor
from alphacut.losses import fuzzy_loss
from benchmarks._common import load_uci, make_parser, print_table
from benchmarks.intervals import PRECISE, load_precise

COARSENINGS = {
    "all, with probability 0.2": lambda x, y, rng: rng.random(len(x)) < 0.2,
    "x between 1 and 2": lambda x, y, rng: (x >= 1) & (x <= 2),
    "positives, with probability 0.5": lambda x, y, rng: y & (rng.random(len(x)) < 0.5),
}
TWO_CLASSES = ("banknote", "cancerwisconsin", "diabetes", "ionosfera", "shill", "sonar")


def threshold(arguments):
    """Learn a threshold between N(-1, 1) and N(1, 1); the best is 0."""
    rng, grid, rows = np.random.default_rng(0), np.linspace(-3, 3, 121), []
    y = rng.random(50_000) < 0.5
    x = rng.normal(2.0 * y - 1)
    for scheme, coarsen in COARSENINGS.items():
        hidden = coarsen(x, y, rng)
        labels = FuzzyLabels(np.column_stack([~y | hidden, y | hidden]))
        for aggregate in ("min", "mean", "max"):
            risks = [
                fuzzy_loss(
                    np.column_stack([x >= t, x < t]) * 1.0, labels, aggregate
                ).mean()
                for t in grid
            ]
            best = grid[np.argmin(risks)]
            error = (stats.norm.sf(best + 1) + stats.norm.cdf(best - 1)) / 2
            rows.append(
                {
                    "coarsened": scheme,
                    "aggregate": aggregate,
                    "threshold": round(best, 2),
                    "generalised risk": min(risks),
                    "true risk": error,
                }
            )
    print_table(rows)


def local(arguments):
    """R² of each way to discount far rows, on a held-out third."""
    rows = []
    for name in arguments.sets or PRECISE:
        X, y = load_precise(arguments.data, name, 1500)
        X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, random_state=0)
        rows.append({"set": name})
        for discount in ("weights", "interval", "triangle"):
            predicted = LocalRegressor(discount).fit(X, y).predict(X_test)
            rows[-1][discount] = r2_score(y_test, predicted)
    print_table(rows)
    for discount in ("interval", "triangle"):
        gains = [row[discount] - row["weights"] for row in rows]
        p = stats.wilcoxon(gains).pvalue
        print(f"{discount} less weights: median {np.median(gains):+.4f}, p {p:.2f}")


def svm(arguments):
    """Error on clean test labels, of linear SVMs that share a C tuned on noisy ones."""
    methods = {"SVM": "s3vm", "RSVM": "rsvm", "OWSVM": "owsvm", "FLSVM": "flsvm"}
    search = GridSearchCV(FuzzySVC(kernel="linear"), {"C": [0.01, 0.1, 1, 10]}, cv=3)
    rows = []
    for rate in (0.0, 0.1, 0.2, 0.3, 0.4):
        errors = []
        for name in arguments.sets or TWO_CLASSES:
            X, y = load_uci(arguments.data, name)
            rng = np.random.default_rng(0)
            for seed in range(2):
                kept = rng.permutation(len(y))[:1000]
                for train, test in StratifiedKFold(
                    5, shuffle=True, random_state=seed
                ).split(kept, y[kept]):
                    train, test = kept[train], kept[test]
                    noisy = y[train] ^ (rng.random(len(train)) < rate)
                    C = search.fit(X[train], noisy).best_params_["C"]
                    models = (
                        FuzzySVC(m, C=C, kernel="linear") for m in methods.values()
                    )
                    errors.append(
                        [
                            1 - m.fit(X[train], noisy).score(X[test], y[test])
                            for m in models
                        ]
                    )
        row = {
            "flipped": f"{rate:.0%}",
            **dict(zip(methods, np.mean(errors, axis=0), strict=True)),
        }
        gaps = np.diff(np.array(errors)[:, 2:], axis=1)
        rows.append(
            row | {"FLSVM less OWSVM": f"{gaps.mean():+.3f} ± {stats.sem(gaps)[0]:.3f}"}
        )
    print_table(rows)


def main():
    parts = {"threshold": threshold, "local": local, "svm": svm}
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
