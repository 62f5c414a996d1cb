"""The ten-line pipelines that a user would write instead of using alphacut."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from alphacut import Ratings


def top_class(scores):
    """Return each row's largest column, with ties broken at random."""
    return (scores + 1e-9 * np.random.default_rng(1).random(scores.shape)).argmax(1)


def textbook_dawid_skene(ratings, rounds=100):
    named = ratings.answers.argmax(axis=1)[ratings.answer]
    n_classes = len(ratings.classes)
    proba = ratings.to_fuzzy().degrees.copy()
    for _ in range(rounds):
        proba /= proba.sum(axis=1, keepdims=True)
        counts = np.full((len(ratings.raters), n_classes, n_classes), 0.01)
        np.add.at(counts, (ratings.rater, named), proba[ratings.item])
        logs = np.log(counts / counts.sum(axis=1, keepdims=True))
        prior = proba[ratings.is_labelled].mean(axis=0) + 1e-12
        logits = np.tile(np.log(prior), (len(proba), 1))
        np.add.at(logits, ratings.item, logs[ratings.rater, named])
        proba = np.exp(logits - logits.max(axis=1, keepdims=True))
    return proba / proba.sum(axis=1, keepdims=True)


def _trained(model, X, y, X_test):
    if np.ptp(y) == 0:
        return np.full(len(X_test), y[0])
    return model.fit(X, y).predict(X_test)


def _em_around_logistic(X, degrees, X_test):
    rows, named = np.nonzero(degrees)
    proba, model = degrees.copy(), LogisticRegression(max_iter=200, warm_start=True)
    for _ in range(8):
        proba /= proba.sum(axis=1, keepdims=True)
        model.fit(X[rows], named, proba[rows, named])
        proba[:, model.classes_] = model.predict_proba(X) + 1e-12
        proba *= degrees
    return model.predict(X_test)


def plain_predictions(X, labels, X_test):
    """Return each plain pipeline's predicted class positions, by its name."""
    scaler, is_labelled = StandardScaler().fit(X), labels.is_labelled
    X, X_test = scaler.transform(X[is_labelled]), scaler.transform(X_test)
    predicted = {}
    if isinstance(labels, Ratings):
        scores = {
            "vote": labels.to_fuzzy().degrees,
            "Dawid–Skene": textbook_dawid_skene(labels),
        }
    else:
        scores, degrees = {"top label": labels.degrees}, labels.degrees[is_labelled]
        if not labels.is_precise[is_labelled].all():
            predicted["EM, logistic"] = _em_around_logistic(X, degrees, X_test)
    for name, score in scores.items():
        y = top_class(score[is_labelled])
        for learner, model in {
            "logistic": LogisticRegression(max_iter=200),
            "forest": RandomForestClassifier(min_samples_leaf=3, random_state=0),
        }.items():
            predicted[f"{name}, {learner}"] = _trained(model, X, y, X_test)
    return predicted
