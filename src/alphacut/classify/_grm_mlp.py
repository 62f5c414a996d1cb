"""Generalised risk minimisation with a multi-layer perceptron."""

from typing import Any

import numpy as np

from alphacut._arrays import softmax
from alphacut._errors import check_choice
from alphacut._parameters import check_positive
from alphacut._typing import Floats, Ints, Seed
from alphacut.classify._credal_teacher import CredalTeacher
from alphacut.classify._neural import NeuralClassifier, Teacher
from alphacut.engines import Network
from alphacut.labels import FuzzyLabels, class_positions
from alphacut.losses import (
    Aggregate,
    count_levels,
    host_cut_weights,
    optimism,
    ordinal_loss,
    project,
)

# The network learns the average loss first, then shifts to the one asked for.
_SHIFT_STARTS, _SHIFT_LASTS = 0.05, 0.3


class GRMMLPClassifier(NeuralClassifier):
    """A multi-layer perceptron that minimises the fuzzy loss: the paper's GRMNN.

    Training starts on the average loss, which has no bias towards the network's first
    guesses, and shifts to `aggregate` over its first third.

    Parameters
    ----------
    loss : {"auto", "log", "ordinal", "credal"}, default="auto"
        See `alphacut.losses.precise_losses` and `alphacut.losses.credal_loss`. "auto"
        is "ordinal" for ordered labels and "log" otherwise.
    aggregate : {"min", "mean", "max"} or float, default="min"
        See `alphacut.losses.fuzzy_loss`. The credal loss has none.
    self_supervised : bool, default=False
        Credal self-supervised learning: an unlabelled row gets the network's own
        prediction as a relaxed label, which a noisy copy of the row must then meet.
    noise : float, default=0.5
        Standard deviation of the noise on that copy's scaled features.
    hidden_layer_sizes : tuple of int, default=(128,)
    n_epochs : int, optional
        By default enough for about 1,500 steps, from 10 to 100. On precise labels,
        training also ends once the loss is all but 0.
    batch_size : int, default=128
        At most a quarter of the rows.
    learning_rate : float, default=0.01
        AdamW's rate, which falls to 0 over the second half of the training.
    weight_decay : float, optional
        AdamW's decay. By default 10 times the features for each labelled row, up to 2.
    standardize : bool, default=True
        Scale the features to unit variance.
    class_weight : dict or "balanced", optional
    random_state : int or RandomState, optional

    Attributes
    ----------
    loss_curve_ : ndarray of shape (n_epochs,)
        Mean cross-entropy against each epoch's targets. If it is still falling at the
        end, `fit` gives a `ConvergenceWarning`.

    References
    ----------
    Campagner, "Learning from Fuzzy Labels", Eq. 22.

    Examples
    --------
    >>> X = [[0.0], [0.2], [0.9], [1.1], [2.0], [2.1]]
    >>> y = FuzzyLabels.parse(["low", "low|mid", "mid", "mid|high", "high", "high"])
    >>> GRMMLPClassifier(random_state=0).fit(X, y).predict([[0.9]]).tolist()
    ['mid']
    """

    def __init__(
        self,
        loss: str = "auto",
        aggregate: Aggregate = "min",
        *,
        self_supervised: bool = False,
        noise: float = 0.5,
        hidden_layer_sizes: Any = (128,),
        n_epochs: int | None = None,
        batch_size: int = 128,
        learning_rate: float = 0.01,
        weight_decay: float | None = None,
        standardize: bool = True,
        class_weight: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.loss = loss
        self.aggregate = aggregate
        self.self_supervised = self_supervised
        self.noise = noise
        self.hidden_layer_sizes = hidden_layer_sizes
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.standardize = standardize
        self.class_weight = class_weight
        self.random_state = random_state

    def _teacher(
        self, labels: FuzzyLabels, crowding: float, rng: np.random.Generator
    ) -> Teacher:
        check_choice("loss", self.loss, ["auto", "log", "ordinal", "credal"])
        optimism(self.aggregate)
        check_positive("noise", self.noise, or_zero=True)
        grades = class_positions(self.class_order_, self.classes_)
        loss = self._chosen_loss(self.loss, labels)
        teacher = _RiskTeacher(labels, loss, self.aggregate, grades)
        if self.self_supervised:
            return CredalTeacher(teacher, labels, self.noise, rng)
        return teacher


class _RiskTeacher:
    """Gives the targets t for which p - t is the fuzzy loss's gradient."""

    def __init__(
        self, labels: FuzzyLabels, loss: str, aggregate: Aggregate, grades: Ints
    ) -> None:
        self._loss, self._aggregate = loss, aggregate
        # The classes' columns from the lowest grade up, and each column's grade.
        self._columns, self._grades = grades, np.argsort(grades)
        self._degrees = labels.degrees.astype(np.float32)
        # Under the average, an unlabelled row would pull all scores together.
        average = labels.to_probabilities() * labels.is_labelled[:, None]
        self._average = average.astype(np.float32)
        self._n_levels = count_levels(labels.degrees) if loss == "credal" else 0
        self.is_fixed = bool(labels.is_precise.all())

    def lesson(
        self, network: Network, rows: Ints, inputs: Any, elapsed: float
    ) -> tuple[Any, Floats]:
        weights = self._average.take(rows, axis=0)
        shift = min(max(elapsed - _SHIFT_STARTS, 0) / _SHIFT_LASTS, 1)
        if (self.is_fixed or not shift) and self._loss != "ordinal":
            return inputs, weights
        logits, degrees = network.logits(inputs), self._degrees.take(rows, axis=0)
        if self._loss == "credal":
            nearest = project(softmax(logits)[0], degrees, self._n_levels)
            return inputs, weights + shift * (nearest - weights)
        if self._loss == "log":
            final = host_cut_weights(-logits, degrees, self._aggregate)
            return inputs, weights + shift * (final - weights)
        losses, gradient = ordinal_loss(logits[:, self._columns])
        final = host_cut_weights(losses[:, self._grades], degrees, self._aggregate)
        weights += shift * (final - weights)
        by_grade = gradient(weights[:, self._columns])
        return inputs, softmax(logits)[0] - by_grade[:, self._grades]
