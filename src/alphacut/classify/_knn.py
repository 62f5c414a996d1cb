"""Generalised nearest neighbours."""

from typing import Any, Self

from alphacut._state import Stored
from alphacut._typing import Floats
from alphacut.classify._voting import VotingClassifier, possibility_votes


class FuzzyKNeighborsClassifier(VotingClassifier):
    """The k nearest rows vote with their degrees: the paper's GNN (Eq. 31).

    Unlabelled rows favour no class, so they are not counted as neighbours. The model,
    and its file, hold the training rows' features.

    Parameters
    ----------
    n_neighbors : int, default=5
    metric : str, default="euclidean"
        Also "manhattan", "chebyshev", "cosine", "canberra" or "hamming".
    standardize : bool, default=True
        Scale the features to unit variance.
    class_weight : dict or "balanced", optional
        Like `sample_weight`, it scales a row's vote.
    n_jobs : int, optional
        Threads for queries.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    votes_ : ndarray of shape (n_labelled, n_classes)
        Each training row's degrees, times its weight.

    References
    ----------
    Campagner, "Learning from Fuzzy Labels", Section 3.3 and Eq. 31.

    Examples
    --------
    >>> from alphacut import FuzzyLabels
    >>> X = [[0.0], [0.1], [0.2], [2.0]]
    >>> y = FuzzyLabels.parse(["cat|dog", "cat|fox", "cat|dog", "fox"])
    >>> FuzzyKNeighborsClassifier(3).fit(X, y).predict_proba([[0.0]]).round(2).tolist()
    [[0.5, 0.33, 0.17]]
    """

    _keeps_sparse = True

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        metric: str = "euclidean",
        standardize: bool = True,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.standardize = standardize
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Store the labelled rows.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        points, labels, weights = self._fit_scaled(
            X, y, sample_weight, keep_unlabelled=False
        )
        self._check_neighbors(len(labels))
        self._index(points, possibility_votes(labels, weights))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the votes, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self._vote(self._scaled(X))

    def _restore(self, stored: Stored) -> None:
        super()._restore(stored)
        self._restore_votes(stored, self._n_encoded)
