"""Support vector machines for fuzzy labels, unlabelled rows and noisy labels."""

import itertools
import math
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse, special
from sklearn.utils import gen_batches

from alphacut._errors import InputError, check_choice
from alphacut._limits import check_size
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats, Ints
from alphacut.base import FuzzyClassifier
from alphacut.engines._fuzzy_svm import (
    Machine,
    Problem,
    Solver,
    descend,
    kernel_sums,
    truncate,
)
from alphacut.engines._neighbors import read_points, write_points
from alphacut.labels import FuzzyLabels
from alphacut.preprocessing import Standardizer

_METHODS = ("s3vm", "rsvm", "owsvm", "flsvm")
_KERNELS = ("rbf", "linear", "poly", "sigmoid")
_MOST_KERNEL_ROWS = 30_000
_MOST_CLASSES = 100
# A decision value of 1, the margin, stands for odds of e² to 1.
_LOG_ODDS = 2.0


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
        With any but "linear", the model holds its support vectors' features.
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

    Notes
    -----
    `predict_proba` maps decision values to probabilities by a fixed curve, so they
    rank rows well but are not calibrated.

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
        "LIBSVM stops at a tolerance far above the check's.",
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
        """Fit to class labels of any kind."""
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
                _MOST_KERNEL_ROWS,
                "rows",
                instead,
            )
        self._standardizer = Standardizer().fit(features, weights)
        points = self._standardizer.transform(features)
        n_varying = int(np.count_nonzero(self._standardizer.factor_)) or 1
        self._gamma = 1 / n_varying if self.gamma == "scale" else float(self.gamma)
        solver = Solver(points, self.C, self._kernel())

        def start(_: int, pair: tuple[int, int]) -> Machine:
            problem = _problem(solver, labels, weights, pair)
            return problem.weighted(problem.trust)

        starts = self._each(start)
        self._keep(starts, points)
        if self.method == "s3vm" and labels.is_precise.all():
            return self
        # Only a row that is likely of one of a pair's classes may be guessed there.
        likeliest = (self._probabilities(points) * labels.degrees).argmax(axis=1)
        balanced = ~labels.is_labelled & bool(self.balance)

        def refine(index: int, pair: tuple[int, int]) -> Machine:
            relevant = np.isin(likeliest, pair) | (
                labels.degrees[:, pair].min(axis=1) == 0
            )
            problem = _problem(solver, labels, weights * relevant, pair)
            return self._refine(problem, starts[index], balanced[problem.rows])

        self._keep(self._each(refine), points)
        return self

    def _refine(self, problem: Problem, start: Machine, balanced: Any) -> Machine:
        if not len(problem.rows):
            return start
        if self.method == "rsvm":
            return truncate(problem, start, self.truncation)
        trust = problem.trust
        if self.method != "s3vm":
            trust = trust / (1 + np.abs(problem.decide(start)))
        if self.method == "owsvm":
            return problem.weighted(trust)
        return descend(problem, trust, start, balanced)

    def _each(self, work: Callable[[int, Any], Machine]) -> list[Machine]:
        # LIBLINEAR's threads would share one random stream. Even one thread is of
        # use: this one then waits where Ctrl-C can reach it.
        n_threads = 1 if self.kernel == "linear" else effective_n_jobs(self.n_jobs)
        pairs, machines = self._pairs(), []
        with (
            ThreadPool(n_threads) as pool,
            progress("Fitting SVMs", len(pairs)) as advance,
        ):
            for machine in pool.imap(lambda item: work(*item), enumerate(pairs)):
                machines.append(machine)
                advance()
        return machines

    def _keep(self, machines: list[Machine], points: Floats) -> None:
        """Gather the pairs' machines, with each support vector held once."""
        self._intercepts = np.array([machine.intercept for machine in machines])
        if self.kernel == "linear":
            self._support = None
            self._coefficients = np.column_stack([m.coefficients for m in machines])
            return
        rows, places = np.unique(
            np.concatenate([m.rows for m in machines]), return_inverse=True
        )
        pairs = np.repeat(
            np.arange(len(machines)), [len(m.coefficients) for m in machines]
        )
        values = np.concatenate([machine.coefficients for machine in machines])
        self._support = points[rows]
        self._coefficients = sparse.csr_array(
            (values, (places, pairs)), (len(rows), len(machines))
        )

    def decision_function(self, X: Any) -> Floats:
        """Return the second class's decision value, or for more, log probabilities."""
        points = self._standardized(X)
        if len(self.classes_) == 2:
            return self._decisions(points)[:, 0]
        return self._log_scores(points)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, coupled from the pairs' decisions."""
        return self._probabilities(self._standardized(X))

    def _standardized(self, X: Any) -> Floats:
        features = self._features(X)
        return self._standardizer.transform(features)

    def _decisions(self, points: Floats) -> Floats:
        if self._support is None:
            return points @ self._coefficients + self._intercepts
        sums = kernel_sums(points, self._support, self._coefficients, self._kernel())
        return sums + self._intercepts

    def _log_scores(self, points: Floats) -> Floats:
        # A class's odds against, summed over its pairs, give 1 / p − 1.
        against = np.zeros((len(self.classes_), len(points)))
        for rows in gen_batches(len(points), 4096):
            decisions = _LOG_ODDS * self._decisions(points[rows]).T
            for (first, second), decision in zip(self._pairs(), decisions, strict=True):
                against[first, rows] = np.logaddexp(against[first, rows], decision)
                against[second, rows] = np.logaddexp(against[second, rows], -decision)
        return special.log_softmax(-against.T, axis=1)

    def _probabilities(self, points: Floats) -> Floats:
        return np.exp(self._log_scores(points))

    def _pairs(self) -> list[tuple[int, int]]:
        return list(itertools.combinations(range(len(self.classes_)), 2))

    def _kernel(self) -> dict[str, Any]:
        return {
            "kernel": self.kernel,
            "gamma": self._gamma,
            "degree": self.degree,
            "coef0": self.coef0,
        }

    @property
    def _holds_rows(self) -> bool:  # type: ignore[override]
        return self.kernel != "linear"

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
        return {
            "standardizer": self._standardizer.to_state(),
            "gamma": self._gamma,
            "support": self._support,
            "coefficients": write_points(self._coefficients),
            "intercepts": self._intercepts,
        }

    def _restore(self, stored: Stored) -> None:
        self._check_parameters()
        width, n_pairs = self._n_encoded, math.comb(len(self.classes_), 2)
        self._standardizer = Standardizer.from_state(stored.part("standardizer"), width)
        self._gamma = stored.number("gamma", 0)
        self._intercepts = stored.array("intercepts", np.float64, (n_pairs,))
        self._support = None
        if self.kernel != "linear":
            self._support = stored.array("support", np.float64, (None, width))
            width = len(self._support)
        self._coefficients = read_points(stored.part("coefficients"), (width, n_pairs))


def _problem(
    solver: Solver, labels: FuzzyLabels, weights: Floats, pair: tuple[int, int]
) -> Problem:
    """Set a pair's second class against its first, on the rows that allow either."""
    first, second = labels.degrees[:, pair].T
    highest = np.maximum(first, second)
    rows: Ints = np.flatnonzero(highest * weights)
    lead = (second - first)[rows] / highest[rows]
    signs = np.where(lead > 0, 1.0, -1.0)
    return Problem(solver, rows, signs, np.abs(lead), (highest * weights)[rows])
