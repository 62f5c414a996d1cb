"""The reweighting loop: predict each row without its label, then reread the label."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alphacut._errors import InputError
from alphacut._progress import progress
from alphacut._typing import Floats, Ints
from alphacut.disambiguation._ensemble import Ensemble, KernelView
from alphacut.disambiguation._evidence import DegreeEvidence, Evidence, RaterEvidence
from alphacut.disambiguation._rounds import Reweighting
from alphacut.disambiguation._sets import SetCalibration
from alphacut.disambiguation._tuning import choose_kernels
from alphacut.engines import forest
from alphacut.engines.kernel_ridge import make_basis
from alphacut.labels import FuzzyLabels, Ratings
from alphacut.raters import RaterModel

_ROUNDS = 9
_ROUNDS_A_FOREST = 3
_SETTLED = 0.005
_CORE_ROWS = 50_000
_CORE_CELLS = 10_000_000
_TEMPER = 0.6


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
    rng = np.random.default_rng(seed)
    is_used = labels.is_labelled & (weights > 0)
    weights = weights * is_used / weights[is_used].mean()
    evidence: Evidence = (
        DegreeEvidence(labels, weights)
        if ratings is None
        else RaterEvidence(ratings, labels, weights)
    )
    used = np.flatnonzero(is_used)
    if groups is not None and np.ptp(groups[used]) == 0:
        raise InputError(
            "All labelled rows are in one group, so none can be held out. Label rows "
            "of another group, or give no groups."
        )
    most = min(_CORE_ROWS, _CORE_CELLS // len(labels.classes))
    core = _sample(used, most, groups, rng)
    core_features, core_groups = features[core], _some(groups, core)
    view = KernelView.fit(core_features)

    with progress("Recovering the labels", _ROUNDS + 4) as advance:
        pilot = _sample(core, int(np.clip(len(core) // 8, 700, 2000)), groups, rng, 1)
        choices = choose_kernels(
            view.transform(features[pilot]),
            Reweighting(evidence, pilot, 2),
            _some(groups, pilot),
        )
        advance()
        scaled, smoothers = view.transform(core_features), []
        for choice in choices:
            rank = _rank(len(core)) if keep_rows else 2000
            smoothers.append(
                make_basis(
                    scaled, choice.geometry, rank, seed, keep_rows=keep_rows
                ).smoother(choice.ridge, weights[core], core_groups)
            )
            advance()

        bins = forest.Bins.fit(core_features, n_jobs)
        binned = bins.transform(core_features, n_jobs)

        def grow(
            table: Any, raw: Any, targets: Floats, rows: Any, n_trees: int
        ) -> tuple[forest.Forest, Floats]:
            trees = forest.grow_classifier(
                table,
                targets,
                _settings(n_trees, features.shape[1]),
                sample_weight=weights[rows],
                groups=_some(groups, rows),
                random_state=int(rng.integers(2**31)),
                n_jobs=n_jobs,
            )
            output = trees.predict(raw, out_of_bag=True, n_jobs=n_jobs)
            np.copyto(output, evidence.shares, where=np.isnan(output))
            return replace(trees, in_bag=None), output

        state = Reweighting(evidence, core, len(smoothers) + 1)
        for done in range(_ROUNDS):
            if done % _ROUNDS_A_FOREST == 0:
                _, votes = grow(binned, core_features, state.targets, core, 60)
            outputs = [smoother.held_out(state.targets) for smoother in smoothers]
            moved = state.step([*outputs, votes])
            advance()
            if moved < _SETTLED:
                break

        kernels = [smoother.fit(state.targets) for smoother in smoothers]
        outputs = [smoother.held_out(state.targets) for smoother in smoothers]
        del smoothers
        rest = np.setdiff1d(np.arange(len(labels)), core, assume_unique=True)
        predicted = np.tile(evidence.shares, (len(labels), 1))
        predicted[core] = state.predicted
        if len(beyond := rest[is_used[rest]]):
            trees, _ = grow(binned, core_features, state.targets, core, 60)
            early = Ensemble(view, kernels, trees, state.blend)
            predicted[beyond] = early.predict_proba(features[beyond], n_jobs)
        targets = evidence.posterior(slice(None), predicted, state.blend.noise)
        n_trees = int(np.clip(3e7 // len(used) ** 1.1, 100, 300))
        trees, predicted = grow(
            bins.transform(features, n_jobs), features, targets, slice(None), n_trees
        )
        state.step([*outputs, predicted[core]], 30)
        ensemble = Ensemble(view, kernels, trees, state.blend)
        predicted[core] = state.predicted
        if len(rest):
            predicted[rest] = ensemble.blended(features[rest], predicted[rest])
        advance()

    noise = state.blend.noise
    cautious = state.predicted**_TEMPER * evidence.shares ** (1 - _TEMPER)
    return Disambiguation(
        ensemble,
        evidence.posterior(slice(None), predicted, noise),
        predicted,
        SetCalibration.fit(
            state.predicted,
            evidence.posterior(core, cautious, noise),
            labels.degrees[core] > 0,
            weights[core],
        ),
        evidence.raters if isinstance(evidence, RaterEvidence) else None,
    )


def _settings(n_trees: int, n_features: int) -> forest.ForestSettings:
    return forest.ForestSettings(n_trees, max(4, int(n_features**0.5)))


def _rank(n_rows: int) -> int:
    """Return the landmarks: all of 2,000 rows, then fewer at a steady cost."""
    return int(max(2000 * (2000 / n_rows) ** 0.5, min(12 * n_rows**0.5, 2000)))


def _some(groups: Ints | None, rows: Any) -> Ints | None:
    return None if groups is None else groups[rows]


def _sample(
    rows: Ints,
    size: int,
    groups: Ints | None,
    rng: np.random.Generator,
    _: int = 0,
) -> Ints:
    """Draw some of the rows, in their order."""
    if len(rows) <= size:
        return rows
    return np.sort(rng.choice(rows, size, replace=False))
