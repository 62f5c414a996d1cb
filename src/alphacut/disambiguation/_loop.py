"""The reweighting loop: predict each row without its label, then reread the label."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alphacut._errors import InputError
from alphacut._progress import progress
from alphacut._typing import Floats, Ints
from alphacut.disambiguation._answers import AnswerEvidence
from alphacut.disambiguation._degrees import DegreeEvidence
from alphacut.disambiguation._ensemble import Ensemble
from alphacut.disambiguation._evidence import Evidence
from alphacut.disambiguation._members import Members
from alphacut.disambiguation._rounds import Reweighting
from alphacut.disambiguation._sets import SetCalibration
from alphacut.engines._blas import threads_for
from alphacut.labels import FuzzyLabels, Ratings
from alphacut.raters import RaterModel

_ROUNDS = 9
_ROUNDS_A_FOREST = 3
_STILL = 0.005
_ROWS_ON_ONE_THREAD = 10_000


@dataclass(frozen=True)
class Disambiguation:
    """What `disambiguate` found. The arrays are rows × classes."""

    ensemble: Ensemble
    label_proba: Floats
    feature_proba: Floats
    calibration: SetCalibration
    raters: RaterModel | None


def disambiguate(
    features: Any,
    labels: FuzzyLabels,
    weights: Floats,
    *,
    ratings: Ratings | None = None,
    groups: Ints | None = None,
    keep_rows: bool = True,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Disambiguation:
    """Recover the labels and fit an ensemble to them. `AutoClassifier` checks inputs.

    Kernels, blend and label model are fitted on the core: the labelled rows, or a
    sample of them if there are very many. The last forest learns from all rows.
    """
    is_used = labels.is_labelled & (weights > 0)
    weights = weights * is_used / weights[is_used].mean()
    if groups is not None and np.ptp(groups[is_used]) == 0:
        raise InputError(
            "All labelled rows are in one group, so none can be held out. Label rows "
            "of another group, or give no groups."
        )
    evidence = (
        DegreeEvidence(labels, weights)
        if ratings is None
        else AnswerEvidence(ratings, labels, weights)
    )
    members = Members(features, evidence, groups, keep_rows, seed, n_jobs)
    with (
        threads_for(np.inf if len(members.core) > _ROWS_ON_ONE_THREAD else 0),
        progress("Recovering the labels", _ROUNDS + 2) as advance,
    ):
        early, state, outputs = _run_rounds(members, evidence, advance)
        ensemble, predicted = _finish(members, early, state, outputs)

    recovered = evidence.posterior(
        slice(None), predicted, state.blend.noise, evidence.independence
    )
    core = members.core
    # A recovered label that leans on a prediction would vouch for that prediction.
    heat = min(evidence.independence, evidence.heat)
    cautious = evidence.posterior(core, predicted[core], state.blend.noise, heat)
    calibration = SetCalibration.fit(
        predicted[core], cautious, labels.degrees[core] > 0, weights[core]
    )
    raters = evidence.raters if isinstance(evidence, AnswerEvidence) else None
    return Disambiguation(ensemble, recovered, predicted, calibration, raters)


def _run_rounds(
    members: Members, evidence: Evidence, advance: Callable[[], None]
) -> tuple[Ensemble, Reweighting, list[Floats]]:
    """Reweight the core; return the members, and the kernels' held-out outputs."""
    smoothers = members.smoothers()
    advance()
    state = Reweighting(evidence, members.core, len(smoothers) + 1)
    for done in range(_ROUNDS):
        if done % _ROUNDS_A_FOREST == 0:
            trees, votes = members.early_forest(state.targets)
            for smoother in smoothers:
                smoother.adapt(state.targets)
        outputs = [smoother.held_out(state.targets) for smoother in smoothers]
        moved = state.step([*outputs, votes])
        advance()
        if moved < _STILL:
            break
    outputs = [smoother.held_out(state.targets) for smoother in smoothers]
    kernels = [smoother.fit(state.targets) for smoother in smoothers]
    return Ensemble(members.view, kernels, trees, state.blend), state, outputs


def _finish(
    members: Members, early: Ensemble, state: Reweighting, outputs: list[Floats]
) -> tuple[Ensemble, Floats]:
    """Grow the last forest; return the ensemble and all rows' held-out predictions."""
    evidence, core, features = state.evidence, members.core, members.features
    is_outside = np.ones(features.shape[0], bool)
    is_outside[core] = False
    targets = np.zeros(evidence.labels.shape)
    targets[core] = state.targets
    for rows in members.batches(is_outside & (evidence.weights > 0)):
        predicted = early.predict_proba(features[rows], members.n_jobs)
        targets[rows] = evidence.posterior(
            rows, predicted, early.blend.noise, evidence.heat
        )

    trees, predicted = members.last_forest(targets)
    outputs = [*outputs, predicted[core]]
    state.step(outputs, steps=30)
    state.calibrate(outputs)
    ensemble = replace(early, forest=trees, blend=state.blend).pruned()
    predicted[core] = state.predicted
    for rows in members.batches(is_outside):
        predicted[rows] = ensemble.blended(
            features[rows], predicted[rows], members.n_jobs
        )
    return ensemble, predicted
