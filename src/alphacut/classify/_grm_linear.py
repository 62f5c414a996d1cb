"""Generalised risk minimisation with a linear model."""

from typing import Any, Self

import numpy as np
from scipy import optimize

from alphacut._arrays import softmax
from alphacut._errors import check_choice
from alphacut._parameters import check_count, check_positive
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.classify._scaled import ScaledClassifier
from alphacut.engines import LinearModel, fit_linear, threads_for
from alphacut.labels import FuzzyLabels, class_positions, reordered
from alphacut.losses import Aggregate, cut_weights, optimism

_CALIBRATION_ROWS = 5000


class GRMLinearClassifier(ScaledClassifier):
    """A linear model that minimises the fuzzy loss (Eq. 22).

    The objective is `C` times the sum of the losses plus half the squared norm of the
    coefficients, so on precise labels this is scikit-learn's `LogisticRegression`, or
    its `LinearSVC` with Crammer and Singer's hinge.

    The optimistic loss is not convex: the solver starts from the average loss (the log
    loss, for the hinge) under a stronger penalty, and finds a local minimum from there.
    Unlabelled rows together weigh at most as much as the labelled ones.

    Parameters
    ----------
    loss : {"auto", "log", "hinge", "squared", "ordinal"}, default="auto"
        See `alphacut.losses.precise_losses`. "hinge" is the paper's GRMSVM. "auto" is
        "ordinal" for ordered labels and "log" otherwise.
    aggregate : {"min", "mean", "max"} or float, default="min"
        See `alphacut.losses.fuzzy_loss`.
    C : float, default=1.0
        Inverse strength of the penalty.
    max_iter : int, default=1000
        Most iterations of the solver. Reaching it gives a `ConvergenceWarning`.
    tol : float, default=1e-3
        Where the solver stops: the gradient, or for the hinge the duality gap, over
        the objective.
    standardize : bool, default=True
        Scale the features to unit variance. Sparse features stay sparse.
    class_weight : dict or "balanced", optional

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The coefficients of the scaled features.
    intercept_ : ndarray of shape (1,) or (n_classes,)
    sharpness_ : float
        The factor that turns scores into logits: fitted for the hinge and squared
        losses, and 1 for the others.
    n_iter_ : int

    References
    ----------
    Campagner, "Learning from Fuzzy Labels", Eq. 22.

    Examples
    --------
    >>> X = [[0.0], [0.2], [0.9], [1.1], [2.0], [2.1]]
    >>> y = FuzzyLabels.parse(["low", "low|mid", "mid", "mid|high", "high", "high"])
    >>> GRMLinearClassifier().fit(X, y).predict([[0.0], [2.2]]).tolist()
    ['low', 'high']
    """

    _keeps_sparse = True

    def __init__(
        self,
        loss: str = "auto",
        aggregate: Aggregate = "min",
        *,
        C: float = 1.0,
        max_iter: int = 1000,
        tol: float = 1e-3,
        standardize: bool = True,
        class_weight: Any = None,
    ) -> None:
        self.loss = loss
        self.aggregate = aggregate
        self.C = C
        self.max_iter = max_iter
        self.tol = tol
        self.standardize = standardize
        self.class_weight = class_weight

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
        check_choice("loss", self.loss, ["auto", "log", "hinge", "squared", "ordinal"])
        optimism(self.aggregate)
        check_positive("C", self.C)
        check_positive("tol", self.tol, or_zero=True)
        check_count("max_iter", self.max_iter)
        features, labels, weights = self._fit_scaled(X, y, sample_weight)
        loss = self._chosen_loss(self.loss, labels)
        # The ordinal loss reads the columns as grades; two are alike either way round.
        by_grade = loss == "ordinal" and len(self.classes_) > 2
        order = self.class_order_ if by_grade else self.classes_
        with threads_for(features.size * len(self.classes_)):
            self.model_, self.n_iter_ = fit_linear(
                features,
                reordered(labels.degrees, self.classes_, order),
                _held_back(weights, labels),
                loss=loss,
                aggregate=self.aggregate,
                C=self.C,
                max_iter=self.max_iter,
                tol=self.tol,
            )
        if by_grade:
            rows = class_positions(self.classes_, order)
            self.model_ = LinearModel(self.coef_[rows], self.intercept_[rows])
        self.sharpness_ = 1.0
        if loss in ("hinge", "squared"):
            self.sharpness_ = _sharpness(self.model_.scores(features), labels, weights)
        return self

    @property
    def coef_(self) -> Floats:
        return self.model_.coef

    @property
    def intercept_(self) -> Floats:
        return self.model_.intercept

    def decision_function(self, X: Any) -> Floats:
        """Return each class's score, or for two classes the second one's lead.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
        """
        features = self._scaled(X)
        outputs = self.model_.outputs(features)
        return outputs[0] if len(outputs) == 1 else outputs.T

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
        return softmax(self.sharpness_ * self.model_.scores(features))[0]

    def _export(self) -> State:
        linear = self.model_.to_state()
        return super()._export() | {"linear": linear, "sharpness": self.sharpness_}

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self.model_ = LinearModel.from_state(
            stored.part("linear"), self._n_encoded, len(self.classes_)
        )
        self.sharpness_ = stored.number("sharpness", low=0)


def _held_back(weights: Floats, labels: FuzzyLabels) -> Floats:
    """Keep unlabelled rows, which favour whatever is predicted, from taking over."""
    labelled = labels.is_labelled
    known, unknown = weights[labelled].sum(), weights[~labelled].sum()
    return np.where(labelled, weights, weights * known / max(known, unknown))


def _sharpness(scores: Floats, labels: FuzzyLabels, weights: Floats) -> float:
    """Platt's scaling with one parameter, so that the top class stays on top."""
    rows = np.flatnonzero(labels.is_labelled)
    rows = rows[:: -(-len(rows) // _CALIBRATION_ROWS)]
    scores, weights = np.asfortranarray(scores[rows]), weights[rows]
    targets = cut_weights(-scores, labels.degrees[rows], "min")
    # One imagined error a class keeps separable data from giving certainty.
    doubt = 1 / (weights.sum() / scores.shape[1] + 1)
    targets = ((1 - doubt) * targets + doubt / scores.shape[1]) * weights[:, None]

    def cross_entropy(exponent: float) -> float:
        return -(targets * softmax(np.exp(exponent) * scores)[1]).sum()

    best = optimize.minimize_scalar(
        cross_entropy, bounds=(-3, 5), options={"xatol": 1e-3}
    )
    return float(np.exp(best.x))
