"""Choosing each kernel's feature weights, width and ridge on a sample of rows."""

from dataclasses import dataclass, replace

import numpy as np

from alphacut._typing import Floats, Ints
from alphacut.disambiguation._blend import Blend
from alphacut.disambiguation._rounds import Reweighting
from alphacut.engines.kernel_ridge import Geometry, KernelRidge, make_basis

_ROUNDS = 4
# In nats; a smaller gain is as likely to be chance.
_WORTH_A_STEP = 2.0
_ROWS_A_FEATURE = 2
_PROBES = 200
_PROBED_OUTPUTS = 12
# (width, ridge), from the most flexible to the smoothest.
_LADDERS = {
    "gaussian": [(0.25, 0.03), (0.45, 0.03), (0.75, 0.1), (1.1, 0.3), (2.0, 1.0)],
    "laplace": [(0.4, 0.01), (1.0, 0.02), (1.5, 0.2), (2.0, 1.5)],
}
_FIRST_RUNG = {"gaussian": 2, "laplace": 1}


@dataclass(frozen=True)
class KernelChoice:
    """The settings of one kernel member."""

    geometry: Geometry
    ridge: float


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
    # Weights learned from few rows a feature would fit those rows' own labels.
    power = len(features) / (len(features) + _ROWS_A_FEATURE * features.shape[1])
    choices = []
    for geometry, smoother in zip(plain, smoothers, strict=True):
        relevance = _relevance(smoother.fit(pilot.targets))
        scale = relevance ** (power / 2 if geometry.kind == "gaussian" else power)
        choices.append(_climb(features, replace(geometry, scale=scale), pilot, groups))
    return choices


def _relevance(model: KernelRidge) -> Floats:
    """Return a Gaussian kernel model's mean squared slope along each feature."""
    landmarks = model.landmarks.astype(np.float32)
    probes = landmarks[:: -(-len(landmarks) // _PROBES)]
    coefficients = model.coefficients
    if coefficients.shape[1] > _PROBED_OUTPUTS:
        shape = coefficients.shape[1], _PROBED_OUTPUTS
        coefficients = coefficients @ np.random.default_rng(0).normal(size=shape)
    similarity = model.geometry.similarity(probes, landmarks)
    total = np.zeros(landmarks.shape[1])
    for column in coefficients.T.astype(np.float32):
        terms = similarity * column
        slopes = terms @ landmarks - terms.sum(axis=1)[:, None] * probes
        total += np.einsum("ij,ij->j", slopes, slopes)
    # No feature is dropped: a sample can miss what it is good for.
    return (total + 1e-12) / (total.mean() + 1e-12) + 0.01


def _climb(
    features: Floats, geometry: Geometry, pilot: Reweighting, groups: Ints | None
) -> KernelChoice:
    """Walk along the ladder of settings while the labels become likelier."""
    ladder = _LADDERS[geometry.kind]
    start = Blend.even(1, pilot.evidence)
    unit = geometry.sized(features, 1.0)

    def try_rung(rung: int, blend: Blend) -> tuple[Blend, KernelChoice]:
        width, ridge = ladder[rung]
        sized = replace(unit, scale=unit.scale / width)
        smoother = make_basis(features, sized).smoother(ridge, pilot.weights, groups)
        outputs = [smoother.held_out(pilot.targets)]
        return pilot.refit(blend, outputs, 15), KernelChoice(sized, ridge)

    rung = first = _FIRST_RUNG[geometry.kind]
    best, choice = try_rung(rung, start)
    for direction in (-1, 1):
        while 0 <= rung + direction < len(ladder):
            blend, tried = try_rung(rung + direction, best)
            if (best.loss - blend.loss) * len(features) < _WORTH_A_STEP:
                break
            best, choice, rung = blend, tried, rung + direction
        if rung != first:
            break
    return choice
