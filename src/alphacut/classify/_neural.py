"""The training loop of every neural classifier."""

import math
import warnings
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from alphacut._arrays import softmax
from alphacut._errors import InputError
from alphacut._limits import check_size
from alphacut._parameters import check_count, check_positive
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints, Seed
from alphacut.classify._scaled import ScaledClassifier
from alphacut.engines import Network, Optimizer, as_dense, threads_for
from alphacut.labels import FuzzyLabels

_STEPS = 1500
_LEAST_EPOCHS, _MOST_EPOCHS = 10, 100
_LEAST_BATCHES, _BATCHES_AT_ONCE = 4, 16
_WORK_AT_ONCE = 2**31
_LEARNED = 0.002
_MAX_PARAMETERS = 50_000_000


class Teacher(Protocol):
    """A rule that turns fuzzy labels and the network's state into soft targets."""

    # Whether the labels leave nothing to choose.
    is_fixed: bool

    def lesson(
        self, network: Network, rows: Ints, inputs: Any, elapsed: float
    ) -> tuple[Any, Floats]:
        """Return the inputs to train on and their targets; a row of zeros is ignored.

        `elapsed` is the share of the training that is done.
        """


def jitter(inputs: Any, spread: float, rng: np.random.Generator) -> Floats:
    """Add noise of this standard deviation: uniform, which is the quickest to draw."""
    noise = rng.random(inputs.shape, np.float32)
    noise -= 0.5
    noise *= spread * math.sqrt(12)
    return np.add(noise, as_dense(inputs), out=noise)


class NeuralClassifier(ScaledClassifier):
    """A multi-layer perceptron; subclasses say what it is taught."""

    _keeps_sparse = True
    _failed_checks: ClassVar[dict[str, str]] = dict.fromkeys(
        [
            "check_sample_weight_equivalence_on_dense_data",
            "check_sample_weight_equivalence_on_sparse_data",
        ],
        "Repeating a row changes the random batches, which weighting it does not.",
    )

    hidden_layer_sizes: Any
    n_epochs: int | None
    batch_size: int
    learning_rate: float
    weight_decay: float | None
    random_state: Seed

    def _teacher(
        self, labels: FuzzyLabels, crowding: float, rng: np.random.Generator
    ) -> Teacher:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from features and labels of any accepted kind.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        hidden = np.ravel(self.hidden_layer_sizes).tolist()
        for width in hidden:
            check_count("A width in hidden_layer_sizes", width)
        if self.n_epochs is not None:
            check_count("n_epochs", self.n_epochs)
        check_count("batch_size", self.batch_size)
        check_positive("learning_rate", self.learning_rate)
        if self.weight_decay is not None:
            check_positive("weight_decay", self.weight_decay, or_zero=True)
        features, labels, weights = self._fit_scaled(X, y, sample_weight)
        sizes = [features.shape[1], *hidden, len(self.classes_)]
        check_size(
            type(self).__name__,
            np.dot(sizes[:-1], np.array(sizes[1:], float)),
            _MAX_PARAMETERS,
            "weights",
            "narrower hidden_layer_sizes, or GRMLinearClassifier (--method grm-linear)",
        )
        rng = np.random.default_rng(
            check_random_state(self.random_state).randint(2**31)
        )
        # The more features for each label, the more easily the network memorises.
        crowding = features.shape[1] / labels.is_labelled.sum()
        teacher = self._teacher(labels, crowding, rng)
        decay = (
            min(10 * crowding, 2) if self.weight_decay is None else self.weight_decay
        )
        self.network_ = Network.random(sizes, rng)
        with threads_for(len(self.network_.parameters) * self.batch_size):
            self.loss_curve_ = self._train(
                features.astype(np.float32),
                weights / weights.mean(),
                teacher,
                decay,
                rng,
            )
        self._warn_if_unsettled()
        return self

    def _train(
        self,
        features: Any,
        weights: Floats,
        teacher: Teacher,
        decay: float,
        rng: np.random.Generator,
    ) -> Floats:
        network, n_rows = self.network_, len(weights)
        batch_size = min(self.batch_size, -(-n_rows // _LEAST_BATCHES))
        n_batches = -(-n_rows // batch_size)
        n_epochs = self.n_epochs or int(
            np.clip(_STEPS // n_batches, _LEAST_EPOCHS, _MOST_EPOCHS)
        )
        # Targets are renewed, and Ctrl-C is heard, between blocks of a few batches.
        affordable = _WORK_AT_ONCE // (len(network.parameters) * batch_size)
        n_blocks = -(-n_batches // int(np.clip(affordable, 1, _BATCHES_AT_ONCE)))
        edges = np.arange(n_blocks + 1) * n_rows // n_blocks
        optimizer = Optimizer(network, batch_size, decay)
        losses = np.zeros(n_epochs)
        with progress("Training the network", n_epochs * n_blocks) as advance:
            for epoch in range(n_epochs):
                order = rng.permutation(n_rows)
                for block in range(n_blocks):
                    rows = order[edges[block] : edges[block + 1]]
                    elapsed = (epoch + block / n_blocks) / n_epochs
                    inputs, targets = teacher.lesson(
                        network, rows, features[rows], elapsed
                    )
                    rate = self.learning_rate * min(1, 2 * (1 - elapsed))
                    losses[epoch] += optimizer.descend(
                        inputs, targets * weights[rows, None], rate
                    )
                    if not np.isfinite(losses[epoch] + network.parameters.sum()):
                        raise InputError(
                            "The network's weights overflowed. Lower learning_rate, "
                            "or use standardize=True."
                        )
                    advance()
                if teacher.is_fixed and losses[epoch] < _LEARNED * n_rows:
                    break
        return losses[: epoch + 1] / n_rows

    def _warn_if_unsettled(self) -> None:
        blind = math.log(len(self.classes_))
        curve = np.concatenate([[blind], self.loss_curve_])
        window = max(len(curve) // 10, 1)
        fall = curve[-2 * window : -window].mean() - curve[-window:].mean()
        if fall > 0.1 * blind and curve[-1] >= _LEARNED:
            warnings.warn(
                f"The network did not converge in {len(curve) - 1} epochs: its loss "
                "was still falling. Raise n_epochs.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        features = self._scaled(X)
        return softmax(self.network_.logits(features, np.float64))[0]

    def _export(self) -> State:
        return super()._export() | {"network": self.network_.to_state()}

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.network_ = Network.from_state(
            stored.part("network"), self._n_encoded, len(self.classes_)
        )
