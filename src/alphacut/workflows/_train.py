"""Fitting a model to a table, and finding out how good it is."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from alphacut._errors import InputError, listed
from alphacut._typing import Floats
from alphacut.classify import TopLabelForest
from alphacut.columns import nothing_to_learn
from alphacut.columns.items import encode_ahead
from alphacut.io import Table
from alphacut.kinds import Recovery, kind_of
from alphacut.labels import FuzzyLabels, plain, reordered
from alphacut.report import Findings, driving_words
from alphacut.workflows._held_out import predict_held_out, score_held_out
from alphacut.workflows._threshold import choose_threshold

_logger = logging.getLogger("alphacut")


def findings_of(table: Table, title: str, recovery: Recovery | None = None) -> Findings:
    """Return what was read and recovered; later steps add their results to it."""
    truth: Any = table.truth
    if isinstance(truth, FuzzyLabels):
        names = truth.classes.astype(object)[truth.degrees.argmax(axis=1)]
        names[~truth.is_precise] = None
        truth = names
    else:
        truth = None
    return Findings(
        table.labels,
        title=title,
        source=", ".join(Path(source).name for source in table.sources),
        notes=table.notes,
        features=list(table.features.columns),
        left_out=table.left_out,
        ids=table.ids,
        items=table.features,
        groups=table.groups,
        truth=truth,
        recovered=recovery and recovery.recovered,
        doubt=recovery and recovery.doubt,
        contradicted=recovery and recovery.contradicted,
    )


def require_features(table: Table) -> None:
    """Refuse a table that has nothing to learn from."""
    if not table.features.shape[1]:
        # Intervals and rankings cannot be audited without features either.
        alone = " alphacut audit recovers the labels alone."
        raise InputError(
            nothing_to_learn(table.left_out) + alone * hasattr(table.labels, "classes")
        )


def encode_items(table: Table, spread: Any = None) -> None:
    """Run any pretrained encoder ahead of all fits; `spread` maps on a cluster."""
    with table.locating():
        encode_ahead(table.features, spread)


def train(learner: Any, table: Table, fit: Any = None) -> Any:
    """Return the fitted learner. `fit(learner, X, y)` may do the work elsewhere."""
    require_features(table)
    groups = {"groups": table.groups} if has_fit_parameter(learner, "groups") else {}
    with table.locating():
        model = (fit or type(learner).fit)(
            learner, table.features, table.labels, **groups
        )
    if unseen := getattr(model, "unseen_pairs_", None):
        pairs = listed(f"{a} and {b}" for a, b in unseen)
        _logger.warning("No row orders %s, so other pairs decide their order.", pairs)
    return model


def with_scores(findings: Findings, model: Any, table: Table, seed: int) -> Findings:
    """Add out-of-bag scores if the model has them, and otherwise held-out ones."""
    held_out: Floats | None = getattr(model, "oob_proba_", None)
    how = "held-out" if held_out is None else "out-of-bag"
    if held_out is not None:
        held_out = reordered(held_out, model.classes_, model.class_order_)
    else:
        try:
            with table.locating():
                held_out = predict_held_out(model, table, seed)
        except InputError as error:
            # The model itself is sound: a fold can lack what the whole table has.
            _logger.warning("No held-out score: %s", error)
            return findings
    return replace(
        findings, held_out=held_out, scores=score_held_out(table, held_out, how)
    )


def with_baseline(findings: Findings, table: Table, seed: int, n_jobs: int) -> Findings:
    """Add the first score of a forest on the top labels, from held-out folds."""
    baseline = kind_of(table.labels).baseline
    if baseline is None or not findings.scores:
        return findings
    forest = TopLabelForest(random_state=seed, n_jobs=n_jobs)
    scores = with_scores(replace(findings, scores=()), forest, table, seed).scores[:1]
    name = f"for comparison, a {baseline} forest's"
    added = [replace(score, name=f"{name} {score.name}", note="") for score in scores]
    return replace(findings, scores=[*findings.scores, *added])


def with_words(findings: Findings, model: Any, table: Table) -> Findings:
    """Add the words that drive each class, if a classifier learned from text."""
    if findings.words or not hasattr(model, "classes_"):
        return findings
    return replace(findings, words=driving_words(model, table.features))


def with_threshold(
    findings: Findings, model: Any, table: Table, positive: int, sensitivity: float
) -> Findings:
    """Give the model a threshold for the wanted sensitivity, and score under it."""
    if findings.held_out is None:
        raise InputError("A threshold needs held-out predictions, and there are none.")
    recovered = findings.recovered
    if recovered is None:
        recovered = kind_of(table.labels).recover(table.labels, None, None).recovered
    threshold, predicted = choose_threshold(
        table, findings.held_out, recovered, positive, sensitivity
    )
    name = plain(model.class_order_[positive])
    model.set_threshold(name, threshold)
    how = "out-of-bag" if hasattr(model, "oob_proba_") else "held-out"
    rule = (
        f"{name} from a probability of {threshold:.3g}, for sensitivity {sensitivity:g}"
    )
    return replace(
        findings,
        facts={**findings.facts, "Threshold": rule},
        predicted=predicted,
        scores=score_held_out(table, findings.held_out, how, predicted),
    )
