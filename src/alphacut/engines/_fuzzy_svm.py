"""Two-class SVMs for fuzzy margin losses, as sequences of ordinary weighted SVMs."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import gen_batches

from alphacut._typing import Bools, Floats, Ints

# The weight of the hat loss rises in these steps, so that labelled rows lead.
_RAMP = (0.01, 0.1, 1.0)
_RAMP_ROUNDS = 10
_MOST_ROUNDS = 25
# A refit is not worth a change in a smaller share of the rows.
_SETTLED = 0.002
_KERNEL_CELLS = 2**22


@dataclass(frozen=True)
class Machine:
    """A decision function. With a kernel, `coefficients` belong to the `rows`."""

    coefficients: Floats
    intercept: float
    rows: Ints | None = None


@dataclass(frozen=True)
class Solver:
    """scikit-learn's solver for one kernel, on fixed points."""

    points: Floats
    C: float
    kernel: dict[str, Any]

    def fit(self, rows: Ints, signs: Floats, weights: Floats) -> Machine:
        """Minimise ½‖β‖² + C Σ weight × hinge. A row may enter with both signs."""
        kept = weights > 0
        rows, signs, weights = rows[kept], signs[kept], weights[kept]
        is_linear = self.kernel["kernel"] == "linear"
        if len(np.unique(signs)) < 2:
            lead = float(np.sign(signs.sum()))
            if is_linear:
                return Machine(np.zeros(self.points.shape[1]), lead)
            return Machine(np.zeros(0), lead, rows[:0])
        if not is_linear:
            model = SVC(C=self.C, random_state=0, **self.kernel)
            model.fit(self.points[rows], signs, sample_weight=weights)
            return Machine(
                model.dual_coef_[0], model.intercept_[0], rows[model.support_]
            )
        # LIBLINEAR penalises the intercept, which centring keeps small.
        centre = weights @ self.points[rows] / weights.sum()
        model = LinearSVC(
            C=self.C,
            loss="hinge",
            tol=1e-2,
            max_iter=5000,
            intercept_scaling=3,
            random_state=0,
        )
        with warnings.catch_warnings():
            # It reports on the dual, which settles long after the decisions do.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(self.points[rows] - centre, signs, sample_weight=weights)
        return Machine(model.coef_[0], model.intercept_[0] - centre @ model.coef_[0])

    def decide(self, machine: Machine, rows: Ints) -> Floats:
        """Return the decision values of some of the points."""
        if machine.rows is None:
            return self.points[rows] @ machine.coefficients + machine.intercept
        support = self.points[machine.rows]
        sums = kernel_sums(
            self.points[rows], support, machine.coefficients, self.kernel
        )
        return sums + machine.intercept


def kernel_sums(
    queries: Floats, support: Floats, coefficients: Any, kernel: dict[str, Any]
) -> Floats:
    """Return kernel(queries, support) @ coefficients, a block of queries at a time."""
    sums = np.zeros((len(queries), *coefficients.shape[1:]))
    if len(support):
        settings = dict(kernel)
        metric = settings.pop("kernel")
        for rows in gen_batches(len(queries), 1 + _KERNEL_CELLS // len(support)):
            block = pairwise_kernels(
                queries[rows], support, metric, filter_params=True, **settings
            )
            sums[rows] = block @ coefficients
    return sums


@dataclass(frozen=True)
class Problem:
    """Rows with a sign, a trust in that sign from 0 to 1, and a weight."""

    solver: Solver
    rows: Ints
    signs: Floats
    trust: Floats
    weights: Floats

    def weighted(self, trust: Floats) -> Machine:
        """Fit the ordinary SVM, with each hinge multiplied by a trust."""
        return self.solver.fit(self.rows, self.signs, self.weights * trust)

    def decide(self, machine: Machine) -> Floats:
        """Return each row's decision value."""
        return self.solver.decide(machine, self.rows)

    def relabelled(
        self, trust: Floats, guesses: Floats, belief: float = 1.0
    ) -> Machine:
        """Give each row its sign with weight `trust`, and its guess with the rest."""
        rest = belief * (1 - trust)
        agrees = guesses == self.signs
        return self.solver.fit(
            np.tile(self.rows, 2),
            np.concatenate([self.signs, -self.signs]),
            np.tile(self.weights, 2)
            * np.concatenate([trust + rest * agrees, rest * ~agrees]),
        )


def descend(
    problem: Problem, trust: Floats, start: Machine, balanced: Bools
) -> Machine:
    """Lower the generalised hinge, by guessing the signs and refitting in turn.

    The `balanced` rows are guessed as if their mean decision were the labelled rows'
    mean sign, since the hat loss alone would be content with one class for all.
    """
    machine = start
    ramp = _RAMP if (trust == 0).any() else _RAMP[-1:]
    for belief in ramp if (trust < 1).any() else ():
        previous = np.zeros(len(trust))
        for _ in range(_MOST_ROUNDS if belief == ramp[-1] else _RAMP_ROUNDS):
            decisions = problem.decide(machine)
            if balanced.sum() > 1 and trust.any():
                level = np.average(problem.signs, weights=trust * problem.weights)
                decisions[balanced] += level - decisions[balanced].mean()
            is_kept = (decisions == 0) | (trust == 1)
            guesses = np.where(is_kept, problem.signs, np.sign(decisions))
            if np.mean(guesses != previous) < _SETTLED * (1 if belief == 1 else 5):
                break
            machine, previous = problem.relabelled(trust, guesses, belief), guesses
    return machine


def truncate(problem: Problem, start: Machine, truncation: float) -> Machine:
    """Lower the truncated hinge, by refitting without rows far on the wrong side."""
    machine, previous = start, np.ones(len(problem.rows), bool)
    for _ in range(_MOST_ROUNDS):
        kept = problem.signs * problem.decide(machine) >= truncation
        if np.mean(kept != previous) < _SETTLED:
            break
        machine, previous = problem.weighted(problem.trust * kept), kept
    return machine
