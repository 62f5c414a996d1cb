"""AutoClassifier's accuracy: real imprecise labels, and contaminated UCI sets."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import recall_score
from sklearn.model_selection import KFold, train_test_split

from alphacut import AutoClassifier, FuzzyLabels, Ratings, RRLClassifier, datasets
from benchmarks._common import (
    load_crowd,
    load_partial,
    load_uci,
    make_parser,
    print_table,
    set_names,
)

COVERAGES = (0.7, 0.9, 0.95)
SETTINGS = [
    ("precise", 0),
    *[("random", epsilon) for epsilon in (0.1, 0.25, 0.5, 0.7, 0.9)],
    *[("neighbours", k) for k in (3, 5, 7)],
    ("sets", 0.5),
]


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
                cross_validated(X, labels, y, seed, keep_rows=not args.without_rows)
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
    runs, removed = [], []
    for seed in range(args.seeds):
        model = AutoClassifier(random_state=seed, keep_rows=not args.without_rows)
        model.fit(X[is_train], ratings)
        runs.append(measure(model, y[is_train], X[~is_train], y[~is_train]))
        removed.append(settle(model, X[is_train], ratings, y[is_train], seed))
    print_table([summary("music_genre", runs)])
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


def contaminated(X, y, scheme, level):
    if scheme == "precise":
        return FuzzyLabels.from_labels(y)
    if scheme == "neighbours":
        return datasets.neighbor_contamination(X, y, level)
    if scheme == "random":
        return datasets.random_contamination(y, level, random_state=0)
    return datasets.random_candidates(y, level, random_state=0)


def uci(args):
    rows = []
    for name in set_names(args.data, "uci", args.sets):
        X, y = load_uci(args.data, name)
        X, X_test, y, y_test = train_test_split(
            X,
            y,
            train_size=min(args.rows, int(0.7 * len(y))),
            random_state=0,
            stratify=y,
        )
        X_test, y_test, forests = X_test[:2000], y_test[:2000], {}
        for scheme, level in SETTINGS:
            labels = contaminated(X, y, scheme, level)
            ties = 1e-9 * np.random.default_rng(1).random(labels.shape)
            top = labels.classes[(labels.degrees + ties).argmax(axis=1)]
            if top.tobytes() not in forests:
                forest = RandomForestClassifier(random_state=0)
                forests[top.tobytes()] = forest.fit(X, top)
            for method, model in {
                "Auto": AutoClassifier(random_state=0).fit(X, labels),
                "RRL": RRLClassifier(random_state=0).fit(X, labels),
                "top label": forests[top.tobytes()],
            }.items():
                predicted = model.predict(X_test)
                score = recall_score(
                    y_test, predicted, labels=np.unique(y_test), average="macro"
                )
                rows.append((f"{scheme} {level or ''}".strip(), name, method, score))
    scores = pd.DataFrame(rows, columns=["labels", "data", "method", "score"])
    scores = scores.pivot_table("score", ["labels", "data"], "method", sort=False)
    scores["Auto leads on"] = scores["Auto"] >= scores.max(axis=1)
    by_setting = scores.groupby("labels", sort=False)
    table = by_setting.mean().assign(
        **{"Auto leads on": by_setting["Auto leads on"].sum()}
    )
    print_table(table.reset_index())


def switch(args):
    """Compare the last size with exact kernels and the first with landmarks."""
    rows = []
    for name in set_names(args.data, "uci", args.sets):
        X, y = load_uci(args.data, name)
        if len(y) < 5000:
            continue
        order = np.random.default_rng(0).permutation(len(y))[:8000]
        X, y = X[order], y[order]
        rows.append({"data": name})
        for n_rows in (3000, 3001):
            model = AutoClassifier(random_state=0).fit(X[:n_rows], y[:n_rows])
            rows[-1][f"{n_rows:,} rows"] = model.score(X[3001:], y[3001:])
    print_table([*rows, {"data": "mean", **pd.DataFrame(rows).iloc[:, 1:].mean()}], 4)


PARTS = {"partial": partial_sets, "music": music, "uci": uci, "switch": switch}

if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--seeds", type=int, default=3, help="repeats on real labels")
    parser.add_argument("--rows", type=int, default=1000, help="most UCI training rows")
    parser.add_argument("--without-rows", action="store_true", help="keep_rows=False")
    arguments = parser.parse_args()
    PARTS[arguments.part](arguments)
