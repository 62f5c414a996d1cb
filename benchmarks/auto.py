"""AutoClassifier's accuracy on real candidate sets, and on a real crowd."""

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from alphacut import AutoClassifier, FuzzyLabels, Ratings
from benchmarks._common import (
    load_crowd,
    load_partial,
    make_parser,
    print_table,
    set_names,
)

COVERAGES = (0.7, 0.9, 0.95)


def measure(model, y_train, X_test, y_test):
    """Return a fitted model's figures, a line for each test row."""
    proba = model.predict_proba(X_test)
    figures = {
        "accuracy": proba.argmax(axis=1) == y_test,
        "confidence": proba.max(axis=1),
        "recovered": np.mean(model.label_proba_.argmax(axis=1) == y_train),
        "classes off": np.abs(proba.argmax(axis=1) - y_test),
    }
    for name, coverage, strict in [
        *[(f"{coverage:.0%}", coverage, False) for coverage in COVERAGES],
        ("strict 90%", 0.9, True),
    ]:
        sets = model.predict_set(X_test, coverage, strict)
        figures[f"{name} covers"] = sets[np.arange(len(y_test)), y_test]
        figures[f"{name} size"] = sets.sum(axis=1)
    return pd.DataFrame(figures)


def cross_validated(X, labels, y, seed, **parameters):
    folds = KFold(10, shuffle=True, random_state=seed).split(X)
    model = AutoClassifier(random_state=seed, **parameters)
    return pd.concat(
        measure(model.fit(X[train], labels[train]), y[train], X[test], y[test])
        for train, test in folds
    )


def partial_sets(args):
    rows = []
    for name in set_names(args.data, "partial", args.sets):
        X, candidates, y = load_partial(args.data, name)
        for ordered in (False, True) if name == "FG-NET" else (False,):
            labels = FuzzyLabels(candidates.astype(float), ordered=ordered)
            runs = [
                cross_validated(X, labels, y, seed, keep_rows=args.keep_rows)
                for seed in range(args.seeds)
            ]
            rows.append(summary(name + ", ordered" * ordered, runs))
    print_table(rows)


def summary(name, runs):
    each = ", ".join(f"{run['accuracy'].mean():.3f}" for run in runs)
    return {"data": name, **pd.concat(runs).mean(), "accuracy by seed": each}


def music(args):
    answers, features, gold = load_crowd(args.data, "music_genre")
    X, y = features.drop(columns="item").to_numpy(), gold["label"].to_numpy()
    is_train = (gold["split"] == "train").to_numpy()
    ratings = Ratings.from_long(
        answers["item"],
        answers["rater"],
        answers["label"],
        items=gold["item"][is_train],
    )
    rows, removed = [], []
    for prior in (None, "uniform"):
        runs = []
        for seed in range(args.seeds):
            model = AutoClassifier(
                class_prior=prior, keep_rows=args.keep_rows, random_state=seed
            ).fit(X[is_train], ratings)
            runs.append(measure(model, y[is_train], X[~is_train], y[~is_train]))
            if prior is None:
                removed.append(settle(model, X[is_train], ratings, y[is_train], seed))
        rows.append(summary(f"music_genre, prior {prior}", runs))
    print_table(rows)
    print_table([pd.DataFrame(removed).mean().to_dict()])


def settle(model, X, ratings, y, seed):
    """Count the wrong recovered labels that settling a tenth of the rows removes.

    Some go at once. Refitting removes others, as the raters become better known.
    """
    is_wrong, tenth = model.label_proba_.argmax(axis=1) != y, len(y) // 10
    figures = {"wrong before": is_wrong.sum()}
    rng = np.random.default_rng(seed)
    for name, draws in {
        "most doubtful": [np.argsort(-model.doubt_)[:tenth]],
        "random": [rng.choice(len(y), tenth, replace=False) for _ in range(5)],
    }.items():
        left = []
        for rows in draws:
            model.fit(X, ratings.settle(rows, y[rows]))
            left.append(np.sum(model.label_proba_.argmax(axis=1) != y))
        figures[f"{name}: at once"] = is_wrong[draws].sum() / len(draws)
        figures[f"{name}: after refitting"] = is_wrong.sum() - np.mean(left)
    return figures


PARTS = {"partial": partial_sets, "music": music}

if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--seeds", type=int, default=3, help="repeats on real labels")
    parser.add_argument("--keep-rows", action="store_true")
    arguments = parser.parse_args()
    PARTS[arguments.part](arguments)
