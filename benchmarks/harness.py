"""The cost of `compare`, and the coverage of its intervals."""

from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import alphacut
from alphacut import metrics
from alphacut.datasets import random_candidates
from alphacut.model_selection import compare
from benchmarks._common import load_uci, make_parser, print_table, timed


def time_harness(args):
    methods = {
        "rrl": alphacut.RRLClassifier(random_state=0),
        "knn": alphacut.FuzzyKNeighborsClassifier(),
        "delin": alphacut.DELINClassifier(),
        "grm-linear": alphacut.GRMLinearClassifier(),
        "grm-mlp": alphacut.GRMMLPClassifier(random_state=0),
    }
    rows = []
    for name in args.sets or ["iris", "vowel", "pen"]:
        X, truth = load_uci(args.data, name)
        y = random_candidates(truth, random_state=0)
        sample = np.linspace(0, len(y) - 1, 100, dtype=int)
        warm_up = partial(compare, methods, X[sample], y[sample], cv=2)
        warm_up()
        start, _ = timed(partial(warm_up, n_jobs=2))
        one, result = timed(partial(compare, methods, X, y))
        two, _ = timed(partial(compare, methods, X, y, n_jobs=2))
        own = learners_seconds(result)
        alone, quickest = timed(partial(compare, {"knn": methods["knn"]}, X, y))
        rows.append(
            {
                "set": f"{name} ({len(y):,} rows)",
                "learners (s)": own,
                "overhead": f"{one / own - 1:.1%}",
                "overhead, knn alone": f"{alone / learners_seconds(quickest) - 1:.0%}",
                "one core (s)": one,
                "two cores (s)": two,
                "speed-up": one / two,
                "warming the workers (s)": start,
            }
        )
    print_table(rows)


def learners_seconds(comparison):
    return sum(seconds.sum() for seconds in comparison.seconds.values())


def draw_rows(rng, n_rows, group_size=1):
    """Draw three Gaussian classes; a group shares its class and most of its noise."""
    groups = np.arange(n_rows) // group_size
    y = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])[groups]
    shared, own = rng.normal(size=(2, n_rows, 6))
    return 1.8 * np.eye(3, 6)[y] + 0.8 * shared[groups] + 0.6 * own, y, groups


def measure_coverage(args):
    """Count how often an interval holds the true score of the model fitted on all."""
    methods = {
        "naive Bayes": GaussianNB(),
        "5 neighbours": KNeighborsClassifier(algorithm="brute"),
        "full tree": DecisionTreeClassifier(random_state=0),
    }
    rng = np.random.default_rng(0)
    rows = []
    for n_rows, group_size, scoring in [
        (100, 1, "accuracy"),
        (500, 1, "accuracy"),
        (500, 5, "accuracy"),
        (200, 1, "balanced_accuracy"),
    ]:
        covered = []
        for _ in range(args.trials):
            X, y, groups = draw_rows(rng, n_rows, group_size)
            table = compare(methods, X, y, groups=groups, scoring=scoring).table
            fresh = draw_rows(rng, 8000)[:2]
            true = [
                metrics.get_scorer(scoring)(clone(methods[name]).fit(X, y), *fresh)
                for name in table.index
            ]
            covered.append((table["low"] <= true) & (true <= table["high"]))
        shares = (sum(covered) / args.trials)[list(methods)].map("{:.1%}".format)
        rows.append({"rows": n_rows, "group": group_size, "metric": scoring, **shares})
    print_table(rows)


PARTS = {"harness": time_harness, "coverage": measure_coverage}

if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--trials", type=int, default=400, help="for coverage")
    args = parser.parse_args()
    with threadpool_limits(1):
        for part in args.parts:
            PARTS[part](args)
