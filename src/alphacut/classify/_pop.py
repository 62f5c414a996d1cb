"""Progressive identification (PRODEN) with progressive purification (POP)."""

from typing import Any

import numpy as np

from alphacut._arrays import softmax
from alphacut._parameters import check_positive, check_share
from alphacut._typing import Floats, Ints, Seed
from alphacut.classify._neural import NeuralClassifier, Teacher, jitter
from alphacut.engines import Network
from alphacut.labels import FuzzyLabels

_WARM_UP = 0.05
_PURIFY_FROM = 0.2
_EPOCHS_A_ROUND = 5
_HIGHEST_THRESHOLD = 0.4


class POPClassifier(NeuralClassifier):
    """A network that reweights each row's candidates, and drops the hopeless ones.

    A row's target is the network's prediction times the row's degrees, normalised
    (PRODEN, Lv et al., 2020). Every five epochs, a candidate whose mean weight fell
    below `threshold` times the row's largest is removed for good (POP, Xu et al.,
    2023).

    Parameters
    ----------
    threshold : float, default=0.001
        The first threshold. 0 removes nothing, which is PRODEN.
    growth : float, default=0.5
        After a round that removes almost nothing, the threshold grows by this share,
        up to 0.4.
    noise : float, optional
        Standard deviation of the noise added to the scaled features in training. It
        keeps the network from memorising its own guesses. By default it grows with the
        features for each labelled row, up to 0.6, and is 0 if they are sparse or
        not standardised.
    hidden_layer_sizes, n_epochs, batch_size, learning_rate, weight_decay
        As in `GRMMLPClassifier`.
    standardize : bool, default=True
        Scale the features to unit variance.
    class_weight : dict or "balanced", optional
    random_state : int or RandomState, optional

    Attributes
    ----------
    loss_curve_ : ndarray of shape (n_epochs,)
        As in `GRMMLPClassifier`.

    References
    ----------
    Xu, Lv, Liu, Qiao and Geng (2022), "Progressive purification for
    instance-dependent partial label learning", arXiv:2206.00830.

    Examples
    --------
    >>> X = [[0.0], [0.2], [0.9], [1.1], [2.0], [2.1]]
    >>> y = FuzzyLabels.parse(["low", "low|mid", "mid", "mid|high", "high", "high"])
    >>> POPClassifier(random_state=0).fit(X, y).predict([[0.9]]).tolist()
    ['mid']
    """

    def __init__(
        self,
        *,
        threshold: float = 0.001,
        growth: float = 0.5,
        noise: float | None = None,
        hidden_layer_sizes: Any = (128,),
        n_epochs: int | None = None,
        batch_size: int = 128,
        learning_rate: float = 0.01,
        weight_decay: float | None = None,
        standardize: bool = True,
        class_weight: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.threshold = threshold
        self.growth = growth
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
        check_share("threshold", self.threshold)
        check_positive("growth", self.growth, or_zero=True)
        automatic = min(1.6 * crowding**0.5, 0.6) if self.scaler_.centred_ else 0.0
        noise = automatic if self.noise is None else self.noise
        check_positive("noise", noise, or_zero=True)
        return PurifyingTeacher(labels, self.threshold, self.growth, noise, rng)


class PurifyingTeacher:
    """Keeps each row's weights on its candidates, and the candidates that are left."""

    def __init__(
        self,
        labels: FuzzyLabels,
        threshold: float,
        growth: float,
        noise: float,
        rng: np.random.Generator,
    ) -> None:
        self.threshold, self._growth = threshold, growth
        self._noise, self._rng = noise, rng
        # Logarithms, since weights underflow; minus infinity marks what is ruled out.
        with np.errstate(divide="ignore"):
            self.log_degrees = np.log(labels.degrees).astype(np.float32)
        self._labelled = labels.is_labelled[:, None]
        self._first = labels.to_probabilities().astype(np.float32)
        self.is_fixed = bool(labels.is_precise.all())
        self._sums = np.zeros_like(self._first)
        self._n_summed = 0

    def lesson(
        self, network: Network, rows: Ints, inputs: Any, elapsed: float
    ) -> tuple[Any, Floats]:
        if elapsed < _WARM_UP or self.is_fixed:
            weights = self._first.take(rows, axis=0)
        else:
            logits = network.logits(inputs)
            logits += self.log_degrees.take(rows, axis=0)
            weights = softmax(logits)[0]
        if elapsed >= _PURIFY_FROM and not self.is_fixed:
            self._sums[rows] += weights
            self._n_summed += len(rows)
            if self._n_summed >= _EPOCHS_A_ROUND * len(self._sums):
                self.purify(self._sums)
                self._sums[:], self._n_summed = 0, 0
        if self._noise:
            inputs = jitter(inputs, self._noise, self._rng)
        return inputs, weights * self._labelled[rows]

    def purify(self, weights: Floats) -> None:
        """Remove the candidates that are far behind their row's best."""
        behind = weights < self.threshold * weights.max(axis=1, keepdims=True)
        removed = behind & np.isfinite(self.log_degrees)
        self.log_degrees[removed] = -np.inf
        if self.threshold < _HIGHEST_THRESHOLD and removed.mean() < 1e-4:
            self.threshold = min(
                self.threshold * (1 + self._growth), _HIGHEST_THRESHOLD
            )
