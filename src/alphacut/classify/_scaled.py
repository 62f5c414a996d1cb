"""What the classifiers that depend on feature scale share."""

from typing import Any

import numpy as np

from alphacut._errors import InputError
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.base import FuzzyClassifier
from alphacut.labels import FuzzyLabels
from alphacut.preprocessing import Standardizer


class ScaledClassifier(FuzzyClassifier):
    """A classifier that standardises its features and fills missing values."""

    standardize: bool
    scaler_: Standardizer

    def _fit_scaled(
        self, X: Any, y: Any, sample_weight: Any, keep_unlabelled: bool = True
    ) -> tuple[Any, FuzzyLabels, Floats]:
        """Do as `_fit_inputs`, scale the features, and drop the rows of weight 0."""
        features, labels, weights = self._fit_inputs(X, y, sample_weight)
        # Class weights say what matters, not how the features are spread.
        counts = None
        if sample_weight is not None:
            counts = np.broadcast_to(
                np.asarray(sample_weight, np.float64), len(weights)
            )
        self.scaler_ = Standardizer().fit(features, sample_weight=counts)
        if not self.standardize:
            self.scaler_.factor_[:] = 1
            self.scaler_.centred_ = False
        labelled = labels.is_labelled
        if not weights[labelled].any():
            raise InputError("class_weight gives every labelled row weight 0.")
        kept = (weights > 0) & (labelled | keep_unlabelled)
        if not kept.all():
            rows = np.flatnonzero(kept)
            features, labels, weights = features[rows], labels[rows], weights[rows]
        return self.scaler_.transform(features), labels, weights

    def _chosen_loss(self, loss: str, labels: FuzzyLabels) -> str:
        """Resolve "auto" by whether the classes are ordered."""
        if loss == "ordinal":
            labels._check_order()
        if loss != "auto":
            return loss
        return "ordinal" if self._is_graded else "log"

    def _scaled(self, X: Any) -> Any:
        features = self._features(X)
        return self.scaler_.transform(features)

    def _export(self) -> State:
        return {"scaler": self.scaler_.to_state()}

    def _restore(self, stored: Stored) -> None:
        self.scaler_ = Standardizer.from_state(stored.part("scaler"), self._n_encoded)
