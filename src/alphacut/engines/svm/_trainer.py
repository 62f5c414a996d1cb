"""SVMs for fuzzy margin losses, as sequences of ordinary weighted SVMs."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alphacut._progress import progress
from alphacut._threads import in_order
from alphacut._typing import Bools, Floats, Ints
from alphacut.engines.svm._machines import Machines
from alphacut.engines.svm._weighted import Kernel, Machine, fit_machine

# The weight of the hat loss rises in these steps, so that labelled rows lead.
_RAMP = (0.01, 0.1, 1.0)
_RAMP_ROUNDS = 10
_MOST_ROUNDS = 25
# A refit is not worth a change in a smaller share of the rows.
_SETTLED = 0.002
# A fit that is kept has LIBSVM's tolerance; one that only gives signs needs less.
_EXACT, _ROUGH = 1e-3, 5e-2


@dataclass
class Problem:
    """Some rows, each with a sign, a trust in it from 0 to 1, and a cost."""

    kernel: Kernel
    points: Any
    rows: Ints
    signs: Floats
    trust: Floats
    costs: Floats
    stop: threading.Event
    machine: Machine = field(init=False)

    def decisions(self) -> Floats:
        """Return the machine's value at each row."""
        return self.machine.decisions(self.kernel, self.points, self.rows)

    def fit_weighted(self, trust: Floats, tolerance: float) -> None:
        """Fit the ordinary SVM, with each hinge multiplied by a trust."""
        self.fit_guessed(trust, self.signs, 0.0, tolerance)

    def fit_guessed(
        self, trust: Floats, guesses: Floats, belief: float, tolerance: float
    ) -> None:
        """Give each row its sign with weight `trust`, and its guess with the rest."""
        given, rest = self.costs * trust, self.costs * belief * (1 - trust)
        costs = np.array(
            [
                given * (self.signs == side) + rest * (guesses == side)
                for side in (-1, 1)
            ]
        )
        if self.stop.is_set():
            raise CancelledError
        self.machine = fit_machine(
            self.kernel, self.points, self.rows, costs, tolerance
        )


class Trainer:
    """Fits a machine to each pair of classes. `costs` are C times the rows' weights."""

    def __init__(
        self,
        kernel: Kernel,
        points: Any,
        degrees: Floats,
        costs: Floats,
        n_threads: int,
    ) -> None:
        self._kernel, self._points = kernel, points
        self._degrees, self._costs = degrees, costs
        self._pairs = list(itertools.combinations(range(degrees.shape[1]), 2))
        self._n_threads, self._stop = n_threads, threading.Event()

    def fit(self, method: str, truncation: float, balance: bool) -> Machines:
        """Start from the SVM that is weighted by trust, and go on by `method`."""
        degrees = self._degrees
        is_vague = np.count_nonzero(degrees, axis=1) > 1
        is_ordinary = method == "s3vm" and not is_vague.any()

        def start(index: int) -> Problem:
            problem = self._problem(index, False)
            only_signs = method == "s3vm" and not is_ordinary
            problem.fit_weighted(problem.trust, _ROUGH if only_signs else _EXACT)
            return problem

        starts = self._each(start)
        first = Machines.gather(starts, self._kernel, self._points)
        if is_ordinary:
            return first
        likeliest = degrees.argmax(axis=1)
        predicted = np.exp(first.log_probabilities(self._points[is_vague]))
        likeliest[is_vague] = (predicted * degrees[is_vague]).argmax(axis=1)
        balanced = (degrees.min(axis=1) == 1) & balance

        def refine(index: int) -> Problem:
            # Only a row that is likely of one of a pair's classes may be guessed there.
            is_likely = np.isin(likeliest, self._pairs[index])
            problem = self._problem(index, is_likely)
            rows, trust = problem.rows, problem.trust
            problem.machine = starts[index]
            problem.costs[~is_likely[rows] & (trust < 1)] = 0
            if method in ("flsvm", "owsvm"):
                trust = trust / (1 + np.abs(problem.decisions()))
            if not problem.costs.any():
                return problem
            if method == "rsvm":
                _truncate(problem, truncation)
            elif method == "owsvm":
                problem.fit_weighted(trust, _EXACT)
            else:
                _descend(problem, trust, balanced[rows])
            return problem

        return Machines.gather(self._each(refine), self._kernel, self._points)

    def _problem(self, index: int, is_guessed: Bools | bool) -> Problem:
        """Set a pair's second class against its first, on the rows that prefer one."""
        first, second = self._degrees[:, self._pairs[index]].T
        highest = np.maximum(first, second)
        costs = highest * self._costs
        rows = np.flatnonzero(costs * ((first != second) | is_guessed))
        lead = (second - first)[rows] / highest[rows]
        signs = np.where(lead > 0, 1.0, -1.0)
        return Problem(
            self._kernel,
            self._points,
            rows,
            signs,
            np.abs(lead),
            costs[rows],
            self._stop,
        )

    def _each(self, work: Callable[[int], Problem]) -> list[Machine]:
        with progress("Fitting SVMs", len(self._pairs)) as advance:

            def run(index: int) -> Machine:
                machine = work(index).machine
                advance()
                return machine

            try:
                return list(in_order(run, range(len(self._pairs)), self._n_threads))
            except BaseException:
                # The process cannot exit until the other threads give up their pairs.
                self._stop.set()
                raise


def _descend(problem: Problem, trust: Floats, balanced: Bools) -> None:
    """Lower the generalised hinge, by guessing the signs and refitting in turn.

    The `balanced` rows are guessed as if their mean decision were the labelled rows'
    mean sign, since the hat loss alone would be content with one class for all.
    """
    known = trust * problem.costs
    for belief in _RAMP if (trust == 0).any() else _RAMP[-1:]:
        previous = np.zeros(len(trust))
        for _ in range(_MOST_ROUNDS if belief == 1 else _RAMP_ROUNDS):
            decisions = problem.decisions()
            if balanced.sum() > 1 and known.any():
                level = np.average(problem.signs, weights=known)
                decisions[balanced] += level - decisions[balanced].mean()
            is_kept = (decisions == 0) | (trust == 1)
            guesses = np.where(is_kept, problem.signs, np.sign(decisions))
            if np.mean(guesses != previous) < _SETTLED * (1 if belief == 1 else 5):
                break
            problem.fit_guessed(trust, guesses, belief, _ROUGH)
            previous = guesses
    problem.fit_guessed(trust, previous, 1.0, _EXACT)


def _truncate(problem: Problem, truncation: float) -> None:
    """Lower the truncated hinge, by refitting without rows far on the wrong side."""
    previous = np.ones(len(problem.signs), bool)
    problem.fit_weighted(problem.trust, _EXACT)
    for _ in range(_MOST_ROUNDS):
        kept = problem.signs * problem.decisions() >= truncation
        if np.mean(kept != previous) < _SETTLED:
            break
        problem.fit_weighted(problem.trust * kept, _EXACT)
        previous = kept
