"""Real raters, rules and language models: from their answers alone, and with features.

The parts that compare with CROWDLAB need cleanlab to be installed.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from alphacut import AutoClassifier, DawidSkene, Ratings, datasets, recover_labels
from benchmarks._common import load_crowd, make_parser, print_table, set_names
from benchmarks._plain import textbook_dawid_skene, top_class
from benchmarks.breadth import HALVES, make_case

# These played no part in choosing the defaults of DawidSkene.
UNSEEN = [
    "crowd/colonoscopy",
    "images/cifar10n",
    "llm/cebab_aspects",
    "llm/cebab_stars",
]
WITH_FEATURES = [
    "crowd/music_genre",
    "text/sentiment_polarity",
    *(f"rules/{name}" for name in ("claude9", "trec", "youtube")),
    *UNSEEN,
]


class Crowd(NamedTuple):
    """Rated items, and the test items if there are any. An unknown class is -1."""

    ratings: Ratings
    truth: np.ndarray
    X: Any = None
    X_test: Any = None
    y_test: Any = None


def load(data, path, with_features=False):
    folder, name = path.split("/")
    if folder == "crowd":
        answers, features, items = load_crowd(data, name)
        items = items.rename(columns={"label": "gold"})
    else:
        answers, items = (
            pd.read_csv(data / path / f"{part}.csv.gz")
            for part in ("annotations", "items")
        )
    items = items.set_index("item").reindex(np.union1d(items["item"], answers["item"]))
    if folder == "llm":
        # The models are the raters, and the people's majority is the truth.
        people = answers[answers["kind"] == "human"].groupby("item")["label"]
        items["gold"] = people.agg(lambda s: m[0] if len(m := s.mode()) == 1 else None)
        answers = answers[answers["kind"] == "llm"]
    classes = np.union1d(
        answers["label"], items["gold"].dropna().astype(answers["label"].dtype)
    )
    truth = pd.Index(classes).get_indexer(items["gold"])
    is_test = (items.get("split", pd.Series("", items.index)) == "test").to_numpy()
    is_rated = items.index.isin(answers["item"]) & ~is_test
    answers = answers[answers["item"].isin(items.index[is_rated])]
    ratings = Ratings.from_long(
        answers["item"],
        answers["rater"],
        answers["label"],
        items=items.index[is_rated],
        classes=classes,
        literal=True,
    )
    if not with_features:
        return Crowd(ratings, truth[is_rated])
    if folder == "crowd":
        X = scale(features.set_index("item").loc[items.index])
    elif folder == "images":
        pixels = next(iter(np.load(data / path / "pixels.npz").values()))
        X = scale(
            PCA(50, random_state=0).fit_transform(pixels.reshape(len(pixels), -1))
        )
    else:
        texts = items["text"] + " " + items.get("aspect", "")
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        X = words.fit(texts[is_rated]).transform(texts)
    return Crowd(ratings, truth[is_rated], X[is_rated], X[is_test], truth[is_test])


def accuracy(scores, truth):
    """Return the share of rows that are right, in points. A tie gets a fair share."""
    scores, truth = scores[truth >= 0], truth[truth >= 0]
    leads = scores >= scores.max(axis=1, keepdims=True) - 1e-9
    return 100 * np.mean(leads[np.arange(len(truth)), truth] / leads.sum(axis=1))


def excess(proba, truth):
    return 100 * proba[truth >= 0].max(axis=1).mean() - accuracy(proba, truth)


def answers_alone(args):
    paths = {
        folder: [f"{folder}/{name}" for name in set_names(args.data, folder)]
        for folder in ("aggregation", "rules")
    }
    rows = []
    for title, some in {**paths, "unseen": UNSEEN}.items():
        for path in some:
            ratings, truth, *_ = load(args.data, path)
            model = DawidSkene().fit(ratings)
            rows.append(
                {
                    "data": path,
                    "vote": accuracy(ratings.to_fuzzy().degrees, truth),
                    "textbook": accuracy(textbook_dawid_skene(ratings), truth),
                    "DawidSkene": accuracy(model.label_proba_, truth),
                    "excess confidence": excess(model.label_proba_, truth),
                    "model": model.model_,
                }
            )
        mean = pd.DataFrame(rows[-len(some) :]).mean(numeric_only=True)
        rows.append({"data": f"**{title}, mean**", **mean, "model": ""})
    print_table(pd.DataFrame(rows).round(1))


def vote_then_logistic(X, ratings, X_new):
    votes, proba = (
        top_class(ratings.to_fuzzy().degrees),
        np.zeros((X_new.shape[0], ratings.shape[1])),
    )
    if np.ptp(votes) == 0:
        proba[:, votes[0]] = 1
        return proba
    model = LogisticRegression(C=0.1 if isinstance(X, np.ndarray) else 3, max_iter=300)
    model.fit(X, votes)
    proba[:, model.classes_] = model.predict_proba(X_new)
    return proba


def from_probabilities(X, ratings, truth):
    """Give CROWDLAB and `recover_labels` the same out-of-fold probabilities."""
    from cleanlab.multiannotator import get_label_quality_multiannotator

    proba = np.empty(ratings.shape)
    for train, test in KFold(5, shuffle=True, random_state=0).split(proba):
        proba[test] = vote_then_logistic(X[train], ratings[train], X[test])
    wide = np.full((len(ratings), len(ratings.raters)), np.nan)
    wide[ratings.item, ratings.rater] = ratings.answers.argmax(axis=1)[ratings.answer]
    with warnings.catch_warnings(action="ignore"):
        ours = recover_labels(ratings, proba).label_proba
        try:
            found = get_label_quality_multiannotator(
                pd.DataFrame(wide).dropna(axis=1, how="all"),
                proba,
                verbose=False,
                return_detailed_quality=False,
                return_annotator_stats=False,
            )
            consensus = found["label_quality"]["consensus_label"].to_numpy()
            theirs = accuracy(np.eye(proba.shape[1])[consensus], truth)
        except ValueError:  # It refuses one answer an item.
            theirs = np.nan
    return {"CROWDLAB": theirs, "recover_labels": accuracy(ours, truth)}


def with_features(args):
    rows = []
    for path in args.sets or WITH_FEATURES:
        ratings, truth, X, X_test, y_test = load(args.data, path, with_features=True)
        model = AutoClassifier(random_state=0, n_jobs=-1).fit(X, ratings)
        row = {
            "data": path,
            "vote": accuracy(ratings.to_fuzzy().degrees, truth),
            **from_probabilities(X, ratings, truth),
            "Auto": accuracy(model.label_proba_, truth),
            "its excess confidence": excess(model.label_proba_, truth),
        }
        if len(y_test):
            proba, sets = model.predict_proba(X_test), model.predict_set(X_test)
            row |= {
                "test: vote, logistic": accuracy(
                    vote_then_logistic(X, ratings, X_test), y_test
                ),
                "test: Auto": accuracy(proba, y_test),
                "test: excess confidence": excess(proba, y_test),
                "90% sets cover": 100 * sets[np.arange(len(sets)), y_test].mean(),
            }
        rows.append(row)
    print_table(pd.DataFrame(rows).round(1))


def simulated_case(data, name, kind):
    X, ratings, y, *_ = make_case(data, name, kind, 0)
    if not isinstance(ratings, Ratings):
        return {}
    rows = np.flatnonzero(ratings.is_labelled)
    return {"kind": kind, **from_probabilities(scale(X[rows]), ratings[rows], y[rows])}


def simulated(args):
    cases = Parallel(2)(
        delayed(simulated_case)(args.data, name, kind)
        for kind in datasets.IMPRECISION_KINDS
        for name in args.sets or HALVES[args.half].split()
    )
    cases = pd.DataFrame(cases).dropna()
    cases["worst case"] = cases["recover_labels"] - cases["CROWDLAB"]
    figures = {"CROWDLAB": "mean", "recover_labels": "mean", "worst case": "min"}
    print_table(cases.groupby("kind", sort=False).agg(figures).round(1).reset_index())


PARTS = {"answers": answers_alone, "features": with_features, "simulated": simulated}

if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--half", choices=HALVES, default="report")
    arguments = parser.parse_args()
    PARTS[arguments.part](arguments)
