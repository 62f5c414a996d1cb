"""Recovering labels from raters' answers alone."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from alphacut._errors import InputError, suggest
from alphacut._progress import progress
from alphacut._typing import Array, Floats
from alphacut.labels import Ratings
from alphacut.raters._answers import check_ratings
from alphacut.raters._kernels import update_labels
from alphacut.raters._model import RaterModel

# Fewer rated items than this say too little about how common each class is.
ITEMS_FOR_CLASS_SHARES = 20
# With this many second opinions, the model and the plain vote count equally.
SECOND_OPINIONS = 10.0
# The pseudo-items that pull the class shares toward the shares of the vote.
CLASS_PRIOR = 3.0
LONGEST_STRIDE = 4.0


def _stride(moves: list[float]) -> float:
    """Every third round, jump to where geometrically shrinking moves would end."""
    if len(moves) < 3 or len(moves) % 3 or moves[-1] >= moves[-2]:
        return 1.0
    return min(1 / (1 - moves[-1] / moves[-2]), LONGEST_STRIDE)


class DawidSkene(BaseEstimator):
    """Recover each item's class and each rater's confusions from the answers alone.

    Parameters
    ----------
    model : {"auto", "full", "one-coin", "ordinal"}, default="auto"
        "full" gives each rater a confusion matrix, shrunk toward the pool's after
        allowing for their skill and the classes that they favour. "ordinal" shrinks it
        toward one in which near misses are likelier and a rater may run strict or
        lenient. "one-coin" gives each rater one accuracy. "auto" is "ordinal" for
        ordered ratings and "full" otherwise.
    known_accuracy : mapping of rater to float, optional
        Accuracies to hold fixed, beside those that the ratings carry.
    shrinkage : float, optional
        The weight of that shrinkage, in answers per true class. By default it is the
        one that best predicts answers that are left out.
    max_iter : int, default=100
        The most rounds of expectation-maximisation.
    tol : float, default=1e-3
        Stop once the items' probabilities move less than this on average.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,)
        Each item's likeliest class.
    label_proba_ : ndarray of shape (n_items, n_classes)
    confusion_ : ndarray of shape (n_raters, n_classes, n_classes)
        P(answer | true class): rater, true class, answer. Built when it is read; see
        `rater_confusion` for one rater.
    class_prior_ : ndarray of shape (n_classes,)
    classes_, raters_ : ndarray
    n_iter_ : int

    References
    ----------
    Dawid and Skene (1979), Maximum likelihood estimation of observer error-rates using
    the EM algorithm.

    Examples
    --------
    >>> from alphacut import Ratings
    >>> ratings = Ratings.from_long([1, 1, 1], ["a", "b", "c"], ["cat", "dog", "dog"])
    >>> model = DawidSkene(known_accuracy={"a": 0.95, "b": 0.6, "c": 0.6}).fit(ratings)
    >>> model.labels_.tolist(), model.label_proba_.round(3).tolist()
    (['cat'], [[0.894, 0.106]])
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        known_accuracy: dict[object, float] | None = None,
        shrinkage: float | None = None,
        max_iter: int = 100,
        tol: float = 1e-3,
    ) -> None:
        self.model = model
        self.known_accuracy = known_accuracy
        self.shrinkage = shrinkage
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, ratings: Ratings, y: None = None) -> Self:
        """Estimate the items' classes and the raters' confusions."""
        if self.max_iter < 1:
            raise InputError(f"max_iter is {self.max_iter}; choose 1 or more.")
        if self.known_accuracy is not None:
            ratings = check_ratings(ratings).with_known_accuracy(self.known_accuracy)
        raters = RaterModel(ratings, self.model, shrinkage=self.shrinkage)
        is_settled = ratings.settled >= 0
        is_rated = ((raters.n_raters_per_item > 0) | is_settled).astype(float)
        if not is_rated.any():
            raise InputError("No item has an answer; there is nothing to recover.")
        # Without second opinions nothing tells a rater's errors from the truth, and
        # the estimates would drift. So they lean on the votes until there are some.
        checks = np.maximum(raters.n_raters_per_item + is_settled - 1, 0).sum()
        trust = checks / (checks + SECOND_OPINIONS)

        votes, n_rated = raters.votes(), is_rated.sum()
        basis = votes.copy()
        prior = np.full(len(ratings.classes), 1 / len(ratings.classes))
        vote_shares = (is_rated @ votes + 1) / (n_rated + len(prior))
        moves: list[float] = []
        with progress("Estimating the raters", None) as advance:
            while len(moves) < self.max_iter:
                if n_rated >= ITEMS_FOR_CLASS_SHARES:
                    prior = is_rated @ basis + CLASS_PRIOR * vote_shares
                    prior /= prior.sum()
                proba = raters.fit(basis).likelihood()
                moves.append(
                    update_labels(proba, prior, votes, trust, _stride(moves), basis)
                )
                advance()
                if len(moves) > 1 and moves[-1] < self.tol * n_rated:
                    break

        self.rater_model_, self.n_iter_ = raters, len(moves)
        self.classes_, self.raters_ = ratings.classes, ratings.raters
        self.class_prior_, self.label_proba_ = prior, proba
        self.labels_ = self.classes_[proba.argmax(axis=1)]
        return self

    def fit_predict(self, ratings: Ratings, y: None = None) -> Array:
        """Fit, and return each item's likeliest class."""
        return self.fit(ratings).labels_

    @property
    def confusion_(self) -> Floats:
        """P(answer | true class), as raters x true x answered classes."""
        check_is_fitted(self, "rater_model_")
        return self.rater_model_.confusion()

    def rater_confusion(self, rater: object) -> Floats:
        """Return one rater's P(answer | true class), given their name."""
        check_is_fitted(self, "rater_model_")
        names = list(self.raters_)
        if rater not in names:
            raise InputError(f"There is no rater {rater!r}." + suggest(rater, names))
        return self.rater_model_.confusion(names.index(rater))[0]
