"""Linear discriminant analysis with soft class memberships."""

import numpy as np

from alphacut._errors import InputError
from alphacut._threads import in_order
from alphacut._typing import Floats
from alphacut.engines._row_span import inner_products


class Discriminant:
    """Solves S_b v = λ S v, where S is the within-class scatter, shrunk.

    The features are rotated once to their principal axes. There S is a diagonal less a
    multiple of S_b, so each new set of memberships costs only a thin SVD.
    """

    def __init__(self, features: Floats, weights: Floats, shrinkage: float) -> None:
        self._shares = weights / weights.sum()
        self._shrinkage = shrinkage
        self.mean = self._shares @ features
        roots = np.sqrt(self._shares)[:, None]
        scaled = (features - self.mean) * roots
        self._weighted = scaled * roots
        # A wide table's axes are kept as weights of its rows, which are fewer.
        self._rows = scaled if features.shape[1] > len(features) else None
        products = inner_products(scaled.T if self._rows is None else scaled)
        # A large one takes seconds, which Ctrl-C should not wait for.
        [(variances, axes)] = in_order(
            np.linalg.eigh, [products], 1, are_long=len(products) > 1000
        )
        kept = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1]
        self._variances, self._axes = variances[kept], axes[:, kept]
        if self._rows is not None:
            self._axes /= np.sqrt(self._variances)
        self.rank = len(kept)

    def directions(self, memberships: Floats, n_wanted: int) -> tuple[Floats, Floats]:
        """Return features × n_wanted directions with v' S v = 1, and their eigenvalues.

        Past the classes' own directions, the principal axes of what is left follow.
        Past the rank of the features, the directions are 0.
        """
        directions, values = np.zeros((len(self.mean), n_wanted)), np.zeros(n_wanted)
        if not self.rank:
            return directions, values
        mass = self._shares @ memberships
        sums = (self._weighted.T @ memberships)[:, mass > 0]
        sums = self._axes.T @ (sums if self._rows is None else self._rows @ sums)
        between = sums / np.sqrt(mass[mass > 0])
        rho = self._shrinkage
        within = max(self._variances.sum() - np.vdot(between, between), 0)
        root = np.sqrt((1 - rho) * self._variances + rho * within / len(self.mean))
        basis, lengths, _ = np.linalg.svd(between / root[:, None], full_matrices=False)
        n_found = min(n_wanted, self.rank)
        n_own = min(n_found, between.shape[1] - 1)
        values[:n_own] = lengths[:n_own] ** 2
        spread = 1 - (1 - rho) * values
        if rho == 0 and spread[0] < 1e-10:
            raise InputError(
                "The within-class scatter matrix is singular: in some direction no "
                "class varies, as with more features than rows. Use shrinkage='auto'."
            )
        # Classes that are single points have no scatter to shrink towards.
        spread = np.maximum(spread, 1e-10)
        completed = np.hstack([basis[:, :n_own], np.eye(self.rank, n_found - n_own)])
        found = self._axes @ (np.linalg.qr(completed)[0] / root[:, None])
        directions[:, :n_found] = found if self._rows is None else self._rows.T @ found
        return directions / np.sqrt(spread), values / spread
