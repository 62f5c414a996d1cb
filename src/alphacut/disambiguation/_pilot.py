"""A trial run on a sample, which examines the labels and guides the kernels."""

from dataclasses import dataclass, replace

from alphacut._typing import Floats, Ints
from alphacut.disambiguation._confirmation import DEPENDENT, labels_mimic_features
from alphacut.disambiguation._rounds import Rounds
from alphacut.disambiguation.label_models import LabelModel
from alphacut.engines.kernel_ridge import Geometry, Smoother, make_basis

_ROUNDS, NOISY_ROUNDS = 4, 2


@dataclass(frozen=True)
class Pilot:
    """Rounds under Gaussian kernels of a usual width, on features and their ranks."""

    features: Floats
    groups: Ints | None
    rounds: Rounds
    smoothers: list[Smoother]

    @staticmethod
    def size(n_rows: int, n_classes: int) -> int:
        """Return how many of so many labelled rows a pilot takes."""
        return min(max(700, n_rows // 8, 4 * n_classes), 2000)

    @classmethod
    def run(
        cls,
        features: Floats,
        groups: Ints | None,
        label_model: LabelModel,
        rows: Ints,
        stated: Floats | None,
    ) -> "Pilot":
        """Reweight these rows, and take their labels literally if they mimic."""
        rounds = Rounds(label_model, rows, 2, stated)
        # It stands in for the Laplace kernel, which has no gradient.
        on_ranks = replace(Geometry.laplace(features), kind="gaussian")
        smoothers = [
            make_basis(features, geometry).smoother(0.1, rounds.weights, groups)
            for geometry in (
                Geometry.gaussian(features, 0.8),
                on_ranks.sized(features, 1),
            )
        ]
        rounds.iterate(
            lambda targets, _: [each.held_out(targets) for each in smoothers],
            _ROUNDS,
            NOISY_ROUNDS,
        )
        if labels_mimic_features(rounds, smoothers[1]):
            label_model.take_literally()
            rounds.independence = DEPENDENT
            rounds.reweight(rounds.predicted)
        return cls(features, groups, rounds, smoothers)
