"""Telling label noise from classes that overlap.

Both leave labels that the features cannot predict. Rounds that presume noise will find
it in either, and would then overturn sound labels, or erase a rare class. So their
result is set against that of members which learned the labels as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import entr

from alphacut._typing import Floats, Ints
from alphacut.disambiguation._stacking import Stacker
from alphacut.disambiguation.label_models import LabelModel

# A smaller difference between two fits is as likely to be chance.
CHANCE_NATS = 3.0
# Classes are apart if the features remove this share of their entropy.
SEPARATION = 0.6
# The share of their information that members may lose by learning overturned labels.
TOLERATED_LOSS = 0.02
_STEPS = 20


@dataclass(frozen=True)
class NoiseCheck:
    """What the first members, which no round has taught, tell of the labels.

    Attributes
    ----------
    sound : float
        Their information if no label is noisy, in nats a row.
    shown : float
        The noise that they find, or 0 if it explains no more than chance would.
    chance : float
        `CHANCE_NATS`, a row.
    """

    sound: float
    shown: float
    chance: float

    @classmethod
    def of(
        cls, start: Stacker, outputs: Sequence[Floats], model: LabelModel, rows: Ints
    ) -> "NoiseCheck":
        """Stack the first members' outputs with noise, and without."""
        chance, least = CHANCE_NATS / len(rows), model.noise_bounds[0]
        sound, _ = start.refit(
            outputs, model, rows, _STEPS, noise_bounds=(least, least)
        )
        noisy, noise = start.refit(outputs, model, rows, _STEPS)
        is_shown = noisy.information > sound.information + chance
        return cls(sound.information, noise * is_shown, chance)

    def most_noise(self, last: Stacker, predicted: Floats, noise: float) -> float:
        """Return how much noise to allow, given what the rounds ended with."""
        # Where classes overlap, members that learn overturned labels predict worse.
        is_no_worse = (
            last.information > (1 - TOLERATED_LOSS) * self.sound - self.chance / 2
        )
        left = entr(predicted).sum(axis=1).mean() / entr(predicted.mean(axis=0)).sum()
        are_apart = 1 - left > SEPARATION and self.sound > 3 * self.chance
        if is_no_worse and (self.shown or are_apart):
            return 1.2 * noise
        return min(noise, self.shown)
