"""The evidence in candidate sets and degrees."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from alphacut._typing import Floats, Ints
from alphacut.disambiguation._evidence import Evidence, Rows
from alphacut.engines.kernel_ridge import Smoother
from alphacut.labels import FuzzyLabels

# Vague labels and sharp predictions explain a table as well as the reverse. A cost for
# each row given to a lower degree, as a share of what the features tell of a label,
# settles it in favour of the top degree.
_COST_OF_LOWER = 0.04
_TELLING_CORRELATION = 0.25
_AS_GIVEN = np.array([1.0, 0.0])
_PENALTY = 0.05
_GRIP = 18.0
_COMPANY_ROWS = 10_000


class DegreeEvidence(Evidence):
    """Reads each fuzzy label as a distribution, and divides out the class shares.

    The division keeps a class that is on most lists from swallowing the others. The
    reading is proportional to pignistic^a × exp(b × [degree is 1]), where a and b are
    fitted and say how far the lower degrees deserve trust.
    """

    # Even precise labels are taken to be wrong this often, so that doubt can rank them.
    least_noise = 0.005
    _leeway = 0.15

    def __init__(self, labels: FuzzyLabels, weights: Floats) -> None:
        super().__init__(labels, weights)
        self._pignistic = labels.to_probabilities()
        self._is_top = labels.degrees == 1
        self._is_graded = bool(np.any(labels.degrees, where=~self._is_top))
        self._is_literal = False
        # From a soft start, predictions can be too vague to show that it is wrong.
        self._read(np.array([1.0, 4.0]))
        used = np.flatnonzero(weights)
        company = _company(labels.degrees[used[:: -(-len(used) // _COMPANY_ROWS)]])
        # Features predict a class's usual companion as well as the class itself.
        self._grip = _GRIP * company
        self.independence = max(0.93 - 1.5 * float(self.shares @ company), 0.65)

    def _read(self, trust: Floats) -> None:
        self._trust, self._reading = trust, self._pignistic
        if self._is_graded:
            reading = self._pignistic ** trust[0]
            reading *= np.where(self._is_top, 1, np.exp(-trust[1]))
            self._reading = reading / reading.sum(axis=1, keepdims=True)
        self.shares = self._shares_of(self._reading)

    def _expected_shares(self, rows: Ints) -> Floats:
        return self._shares_of(self._reading, rows)

    def ratios(self, rows: Rows) -> Floats:
        return self._reading[rows] / self.shares

    def examine(self, rows: Ints, recovered: Floats, smoother: Smoother) -> None:
        """Take the degrees as given if features predict them within a class.

        Then they already reflect the features, as another model's probabilities do,
        and multiplying them by a prediction would count the features twice.
        """
        if not self._is_graded:
            return
        given = self._pignistic[rows]
        classes = recovered.argmax(axis=1)
        left = given - pd.DataFrame(given).groupby(classes).transform("mean").to_numpy()
        guessed = smoother.held_out(left)
        scale = np.linalg.norm(left) * np.linalg.norm(guessed) + 1e-6
        if np.vdot(left, guessed) / scale > _TELLING_CORRELATION + len(rows) ** -0.5:
            self._is_literal, self.heat, self.independence = True, 0.1, 0.1
            self._read(_AS_GIVEN)

    def update(self, rows: Ints, predicted: Floats, noise: float) -> None:
        if not self._is_graded or self._is_literal:
            return
        described = (1 - noise) * predicted + noise * self.guess
        chances = np.einsum("ik,ik->i", described, self.ratios(rows)) + 1e-12
        told = np.average(np.log(chances), weights=self.weights[rows])
        best = minimize(
            _reading_loss,
            self._trust,
            args=(*self._terms(rows, described), _COST_OF_LOWER * max(told, 0)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0.3, 10), (0, 20)],
            options={"maxiter": 5, "ftol": 1e-4},
        )
        self._read(best.x)

    def _terms(self, rows: Ints, described: Floats) -> tuple[Floats, Floats, Floats]:
        # Classes come first, so that sums over them run along whole rows of memory.
        pignistic = self._pignistic[rows].T.copy()
        logs = np.log(pignistic / pignistic.max(axis=0) + 1e-25)
        terms = np.stack([logs, self._is_top[rows].T - 1.0])
        return terms, described.T.copy(), self.weights[rows]


def _reading_loss(
    trust: Floats, terms: Floats, described: Floats, weights: Floats, cost: float
) -> tuple[float, Floats]:
    """Return the labels' penalised log loss under a reading, and its gradient."""
    reading = np.exp(np.tensordot(trust, terms, 1))
    reading /= reading.sum(axis=0)
    weighted = reading * weights
    counts = weighted.sum(axis=1, keepdims=True) + 1 / len(reading)
    joint = described * reading * (counts.sum() / counts)
    chance = joint.sum(axis=0) + 1e-12
    joint *= weights / chance
    charge = -cost * weighted * terms[1]
    slope = charge - joint + weighted * (joint.sum(axis=1, keepdims=True) / counts)
    slope -= reading * slope.sum(axis=0)
    shift = trust - _AS_GIVEN
    value = charge.sum() - weights @ np.log(chance) + _PENALTY * shift @ shift / 2
    return value, np.tensordot(terms, slope) + _PENALTY * shift


def _company(degrees: Floats) -> Floats:
    """Return each class's largest correlation with another, beyond chance."""
    centred = (degrees - degrees.mean(axis=0)).astype(np.float32)
    centred /= np.linalg.norm(centred, axis=0) + 1e-6
    correlation = centred.T @ centred
    np.fill_diagonal(correlation, 0)
    return np.maximum(correlation.max(axis=0) - 3 / len(degrees) ** 0.5, 0)
