"""Credal self-supervised learning (Lienen and Hüllermeier, 2021), for tables."""

from typing import Any

import numpy as np

from alphacut._arrays import floored, softmax
from alphacut._typing import Floats, Ints
from alphacut.classify._neural import Teacher, jitter
from alphacut.engines import Network, as_dense
from alphacut.labels import FuzzyLabels
from alphacut.losses import project

# Before this share of the training, the network's own guesses teach nothing.
_WARM_UP = 0.1
# What the running mean of the predictions keeps at each lesson.
_MEMORY = 0.8


class CredalTeacher:
    """Leaves labelled rows to another teacher, and labels the others itself."""

    def __init__(
        self,
        supervised: Teacher,
        labels: FuzzyLabels,
        noise: float,
        rng: np.random.Generator,
    ) -> None:
        self._supervised, self._noise, self._rng = supervised, noise, rng
        self.is_fixed = supervised.is_fixed
        self._unlabelled = ~labels.is_labelled
        self._prior = labels.to_probabilities()[labels.is_labelled].mean(axis=0)
        self._predicted = self._prior
        # The two losses are means over their own rows, and count equally.
        self._weight = labels.is_labelled.sum() / max(self._unlabelled.sum(), 1)

    def lesson(
        self, network: Network, rows: Ints, inputs: Any, elapsed: float
    ) -> tuple[Any, Floats]:
        inputs, targets = self._supervised.lesson(network, rows, inputs, elapsed)
        blank = self._unlabelled[rows]
        targets[blank] = 0
        if elapsed < _WARM_UP or not blank.any():
            return inputs, targets
        inputs = as_dense(inputs)
        plain = inputs[blank]
        degrees = self._relaxed(softmax(network.logits(plain))[0])
        noisy = jitter(plain, self._noise, self._rng)
        inputs[blank] = noisy
        probabilities = softmax(network.logits(noisy).astype(np.float64))[0]
        targets[blank] = self._weight * project(probabilities, degrees, n_levels=2)
        return inputs, targets

    def _relaxed(self, probabilities: Floats) -> Floats:
        """Align predictions with the class prior, and leave the rest their doubt."""
        mean = probabilities.mean(axis=0)
        self._predicted = _MEMORY * self._predicted + (1 - _MEMORY) * mean
        aligned = floored(probabilities * self._prior / floored(self._predicted))
        aligned /= aligned.sum(axis=1, keepdims=True)
        confidence = aligned.max(axis=1, keepdims=True)
        return np.where(aligned == confidence, 1, 1 - confidence)
