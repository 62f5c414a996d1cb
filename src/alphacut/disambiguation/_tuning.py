"""Choosing each kernel's feature weights, width and ridge on a sample of rows."""

from dataclasses import dataclass, replace

import numpy as np

from alphacut._typing import Floats, Ints
from alphacut.disambiguation._blend import Blend
from alphacut.disambiguation._echo import trust_in_predictions
from alphacut.disambiguation._rounds import Reweighting
from alphacut.engines.kernel_ridge import (
    Geometry,
    KernelRidge,
    Smoother,
    make_basis,
)

_ROUNDS = 4
# In nats; a smaller gain is as likely to be chance.
_WORTH_A_STEP = 2.0
# In nats a row.
_WORTH_LANDMARKS = 0.01
# (width, ridge), from the most flexible to the smoothest.
_LADDERS = {
    "gaussian": [(0.25, 0.03), (0.45, 0.03), (0.75, 0.1), (1.1, 0.3), (2.0, 1.0)],
    "laplace": [(0.4, 0.01), (1.0, 0.02), (1.5, 0.2), (2.0, 1.5)],
}
_FIRST_RUNG = {"gaussian": 2, "laplace": 1}


@dataclass(frozen=True)
class KernelChoice:
    """The settings of one kernel member.

    It is demanding if it is the best kernel, and halving its landmarks costs accuracy.
    """

    geometry: Geometry
    ridge: float
    is_demanding: bool = False


def choose_kernels(
    features: Floats, pilot: Reweighting, groups: Ints | None
) -> list[KernelChoice]:
    """Reweight the pilot's rows under plain kernels, then adapt the kernels to them."""
    plain = [Geometry.gaussian(features, 0.8), Geometry.laplace(features)]
    # The Gaussian on ranks stands in for the Laplace kernel, which has no gradient.
    smooth = [plain[0], replace(plain[1], kind="gaussian").sized(features, 1.0)]
    smoothers = [
        make_basis(features, geometry).smoother(0.1, pilot.weights, groups)
        for geometry in smooth
    ]
    for _ in range(_ROUNDS):
        if pilot.step([each.held_out(pilot.targets) for each in smoothers]) < 0.01:
            break
    pilot.evidence.examine(pilot.rows, pilot.targets, smoothers[0])
    pilot.evidence.discount(trust_in_predictions(pilot, smoothers))
    choices, blends = [], []
    for geometry, smoother in zip(plain, smoothers, strict=True):
        scale = _feature_weights(smoother, features, pilot.targets)
        scale = np.sqrt(scale) if geometry.kind == "gaussian" else scale
        choice, blend = _climb(features, replace(geometry, scale=scale), pilot, groups)
        choices.append(choice)
        blends.append(blend)
    lead = int(np.argmin([blend.loss for blend in blends]))
    half = -(-len(features) // 2)
    halved = _fitted(features, choices[lead], pilot, groups, blends[lead], half)
    if halved.loss - blends[lead].loss > _WORTH_LANDMARKS:
        choices[lead] = replace(choices[lead], is_demanding=True)
    return choices


def _feature_weights(smoother: Smoother, features: Floats, targets: Floats) -> Floats:
    """Weigh the features by relevance, as far as two halves of the rows agree on it.

    Weights that fit chance would carry each row's label into its own prediction.
    """
    centred = targets - targets.mean(axis=0)
    is_odd = np.arange(len(targets))[:, None] % 2
    whole, odd, even = (
        _relevance(smoother.fit(centred * half), features)
        for half in (1, is_odd, 1 - is_odd)
    )
    odd, even = odd - odd.mean(), even - even.mean()
    agreement = max(odd @ even / (np.linalg.norm(odd) * np.linalg.norm(even) + 1e-9), 0)
    reliability = 2 * agreement / (1 + agreement)
    rows_a_feature = len(targets) / len(whole)
    return whole ** (rows_a_feature / (rows_a_feature + 30 ** (1 - reliability) + 0.5))


def _relevance(model: KernelRidge, features: Floats) -> Floats:
    """Return a model's mean squared slope along each feature."""
    total = np.square(model.sampled_slopes(features)).sum(axis=0, dtype=float)
    # No feature is dropped: a sample can miss what it is good for.
    return (total + 1e-12) / (total.mean() + 1e-12) + 0.01


def _fitted(
    features: Floats,
    choice: KernelChoice,
    pilot: Reweighting,
    groups: Ints | None,
    start: Blend,
    rank: int | None = None,
) -> Blend:
    """Fit the pilot's labels with this kernel alone."""
    basis = make_basis(features, choice.geometry, rank)
    smoother = basis.smoother(choice.ridge, pilot.weights, groups)
    return pilot.refit(start, [smoother.held_out(pilot.targets)], 15)


def _climb(
    features: Floats, geometry: Geometry, pilot: Reweighting, groups: Ints | None
) -> tuple[KernelChoice, Blend]:
    """Walk along the ladder of settings while the labels become likelier."""
    unit = geometry.sized(features, 1.0)
    ladder = [
        KernelChoice(replace(unit, scale=unit.scale / width), ridge)
        for width, ridge in _LADDERS[geometry.kind]
    ]
    rung = first = _FIRST_RUNG[geometry.kind]
    best = _fitted(features, ladder[rung], pilot, groups, Blend.even(1, pilot.evidence))
    for direction in (-1, 1):
        while 0 <= rung + direction < len(ladder):
            tried = _fitted(features, ladder[rung + direction], pilot, groups, best)
            if (best.loss - tried.loss) * len(features) < _WORTH_A_STEP:
                break
            best, rung = tried, rung + direction
        if rung != first:
            break
    return ladder[rung], best
