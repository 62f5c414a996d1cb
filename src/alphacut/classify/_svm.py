"""Support vector machines for fuzzy labels, unlabelled rows and noisy labels."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from alphacut._errors import InputError, check_choice
from alphacut._limits import check_size
from alphacut._state import State, Stored
from alphacut._threads import count_threads
from alphacut._typing import Floats
from alphacut.base import FuzzyClassifier
from alphacut.engines import threads_for
from alphacut.engines.svm import MOST_KERNEL_ROWS, Kernel, Machines, Trainer
from alphacut.preprocessing import Standardizer

_METHODS = ("s3vm", "rsvm", "owsvm", "flsvm")
_KERNELS = ("rbf", "linear", "poly", "sigmoid")
_MOST_CLASSES = 100


class FuzzySVC(FuzzyClassifier):
    """A support vector machine for each pair of classes, on fuzzy margin losses.

    In a pair, a row's sign is its more possible class, and its trust is 1 less the
    other's relative degree. All methods start from the SVM that is weighted by trust.

    Parameters
    ----------
    method : {"s3vm", "flsvm", "owsvm", "rsvm"}, default="s3vm"
        "s3vm" minimises the generalised hinge of the labels as given. That is the
        ordinary SVM on precise labels, and the semi-supervised SVM (the hat loss) on
        unlabelled rows. The others resist label noise. "flsvm" first divides each
        trust by 1 + abs(f), for the starting decision f. "owsvm" uses the same trust
        as a plain weight, and "rsvm" truncates the hinge; these two ignore unlabelled
        rows.
    C : float, default=1.0
        The weight of the losses against that of the margin.
    kernel : {"rbf", "linear", "poly", "sigmoid"}, default="rbf"
        With any but "linear", the model holds its support vectors' features. Sparse
        features stay sparse with "rbf" and "linear".
    gamma : float or "scale", default="scale"
        As in `sklearn.svm.SVC`, on the standardised features.
    degree : int, default=3
    coef0 : float, default=0.0
    truncation : float, default=-1.0
        For "rsvm", the margin below which a row costs no more.
    balance : bool, default=True
        Whether unlabelled rows are taken to hold the classes in the labelled rows'
        proportions.
    class_weight : dict or "balanced", optional
    n_jobs : int, optional
        Threads, over pairs of classes. They do not change the result.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)

    Notes
    -----
    `predict_proba` maps decision values to probabilities by a fixed curve, so they
    rank rows well but are not calibrated.

    References
    ----------
    Hüllermeier, "Learning from Imprecise Data", on fuzzy margin losses.

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [7], [8], [9]]
    >>> y = ["cat", None, None, None, None, None, "dog"]
    >>> FuzzySVC(kernel="linear").fit(X, y).predict([[3], [7]]).tolist()
    ['cat', 'dog']
    """

    _failed_checks: ClassVar[dict[str, str]] = dict.fromkeys(
        [
            "check_sample_weight_equivalence_on_dense_data",
            "check_sample_weight_equivalence_on_sparse_data",
        ],
        "The solver stops at a tolerance far above the check's.",
    )

    def __init__(
        self,
        method: str = "s3vm",
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        truncation: float = -1.0,
        balance: bool = True,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.truncation = truncation
        self.balance = balance
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to class labels of any kind.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
        y : FuzzyLabels, Ratings or array-like
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        self._check_parameters()
        features, labels, weights = self._fit_inputs(X, y, sample_weight)
        check_size(
            "FuzzySVC", len(self.classes_), _MOST_CLASSES, "classes", "AutoClassifier"
        )
        if self.kernel != "linear":
            instead = "kernel='linear', or AutoClassifier"
            check_size(
                "FuzzySVC with a kernel",
                len(labels),
                MOST_KERNEL_ROWS,
                "rows",
                instead,
            )
        self._standardizer = Standardizer().fit(features, sample_weight=weights)
        points = self._standardizer.transform(features)
        n_varying = int(np.count_nonzero(self._standardizer.factor_)) or 1
        self._gamma = 1 / n_varying if self.gamma == "scale" else float(self.gamma)
        n_threads = count_threads(self.n_jobs, math.comb(len(self.classes_), 2))
        kernel = self._kernel()
        # LIBSVM would not end on a kernel that overflows.
        kernel.sums(points, points[:100], np.zeros(min(len(labels), 100)))
        with threads_for(0):
            trainer = Trainer(
                kernel, points, labels.degrees, self.C * weights, n_threads
            )
            self._machines = trainer.fit(
                self.method, self.truncation, bool(self.balance)
            )
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return the second class's decision value, or for more, log probabilities.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
        """
        points = self._standardized(X)
        if len(self.classes_) == 2:
            return self._machines.decisions(points)[:, 0]
        return self._machines.log_probabilities(points)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, coupled from the pairs' decisions.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        points = self._standardized(X)
        return np.exp(self._machines.log_probabilities(points))

    def _standardized(self, X: Any) -> Any:
        features = self._features(X)
        return self._standardizer.transform(features)

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self._gamma, self.degree, self.coef0)

    @property
    def _holds_rows(self) -> bool:  # type: ignore[override]
        return self.kernel != "linear"

    @property
    def _keeps_sparse(self) -> bool:  # type: ignore[override]
        # Sparse features are not centred, which only these kernels do not notice.
        return self.kernel in ("rbf", "linear")

    def _check_parameters(self) -> None:
        check_choice("method", self.method, _METHODS)
        check_choice("kernel", self.kernel, _KERNELS)
        for name, kind, low, high, remedy in (
            ("C", Real, 0, math.inf, "a number above 0"),
            ("gamma", Real, 0, math.inf, "'scale', or a number above 0"),
            ("degree", Integral, 0, 100, "a whole number from 1 to 99"),
            ("coef0", Real, -math.inf, math.inf, "a finite number"),
            ("truncation", Real, -math.inf, 1, "a margin below 1, such as -1"),
        ):
            value = getattr(self, name)
            is_valid = isinstance(value, kind) and low < float(value) < high
            if not is_valid and (name, value) != ("gamma", "scale"):
                raise InputError(f"{name} is {value!r}; use {remedy}.")

    def _export(self) -> State:
        state = {"standardizer": self._standardizer.to_state(), "gamma": self._gamma}
        return state | self._machines.to_state()

    def _restore(self, stored: Stored) -> None:
        self._check_parameters()
        width = self._n_encoded
        self._standardizer = Standardizer.from_state(stored.part("standardizer"), width)
        self._gamma = stored.number("gamma", 0)
        self._machines = Machines.from_state(
            stored, self._kernel(), width, len(self.classes_)
        )
