"""What it means for two rows to be alike."""

from dataclasses import dataclass, replace

import numpy as np

from alphacut._jit import kernel
from alphacut._state import State, Stored
from alphacut._typing import Floats

_QUANTILES = 65
_SAMPLE_ROWS = 5000
_DISTANCE_ROWS = 300


@kernel(fastmath=True)
def _city_block(points: Floats, columns: Floats, distances: Floats) -> None:
    # Four features a pass, so that the running sums are stored less often.
    n_features = points.shape[1]
    whole = n_features - n_features % 4
    for row in range(len(points)):
        total = distances[row]
        for j in range(0, whole, 4):
            a, b = points[row, j], points[row, j + 1]
            c, d = points[row, j + 2], points[row, j + 3]
            for i in range(len(total)):
                total[i] += (
                    abs(a - columns[j, i])
                    + abs(b - columns[j + 1, i])
                    + abs(c - columns[j + 2, i])
                    + abs(d - columns[j + 3, i])
                )
        for j in range(whole, n_features):
            a = points[row, j]
            for i in range(len(total)):
                total[i] += abs(a - columns[j, i])


@kernel
def _ranks(features: Floats, quantiles: Floats, ranks: Floats) -> None:
    last = quantiles.shape[1] - 1
    for row in range(len(features)):
        for column in range(len(quantiles)):
            # Knots are rounded alike, so that ties stay ties in either precision.
            knots, value = quantiles[column], np.float32(features[row, column])
            below = np.searchsorted(knots, value)
            if below > last:
                rank = float(last)
            elif knots[below] == value:
                rank = (below + np.searchsorted(knots, value, side="right") - 1) / 2
            elif below == 0:
                rank = 0.0
            else:
                step = knots[below] - knots[below - 1]
                rank = below - (knots[below] - value) / step
            ranks[row, column] = rank / last


@dataclass(frozen=True)
class Geometry:
    """A map from features to points, and a kernel between points.

    Attributes
    ----------
    kind : {"gaussian", "laplace", "waves"}
        exp(-squared Euclidean distance), exp(-city-block distance), or the cosine of
        the inner product with a frequency, which `Waves` uses in place of a row.
    scale : ndarray of shape (n_features,)
        Multiplies each feature.
    quantiles : ndarray of shape (n_features, n_knots) or None
        If given, each feature is first replaced by its rank among these.
    """

    kind: str
    scale: Floats
    quantiles: Floats | None = None

    @classmethod
    def gaussian(cls, features: Floats, width: float = 1.0) -> "Geometry":
        """Make a Gaussian kernel whose σ is `width` typical distances."""
        return cls("gaussian", np.ones(features.shape[1])).sized(features, width)

    @classmethod
    def laplace(cls, features: Floats, width: float = 1.0) -> "Geometry":
        """Make exp(-city-block distance / `width` typical ones) on feature ranks."""
        sample = _spaced(features, _SAMPLE_ROWS).astype(np.float32).astype(np.float64)
        levels = np.linspace(0, 1, _QUANTILES)
        quantiles = np.ascontiguousarray(np.quantile(sample, levels, axis=0).T)
        scale = np.ones(features.shape[1])
        return cls("laplace", scale, quantiles).sized(features, width)

    def sized(self, features: Floats, width: float) -> "Geometry":
        """Rescale so that the kernel's width is a multiple of the mean distance."""
        points = self.points(_spaced(features, _DISTANCE_ROWS).astype(np.float64))
        distances = self._distances(points, points)
        if self.kind == "gaussian":
            distances = np.sqrt(2 * distances)
        typical = distances.mean()
        return replace(
            self, scale=self.scale / (width * typical if typical > 1e-6 else 1)
        )

    def points(self, features: Floats) -> Floats:
        """Map finite features to points, keeping their precision."""
        if self.quantiles is None:
            points = features * self.scale.astype(features.dtype)
        else:
            points = np.empty(features.shape, features.dtype)
            _ranks(np.require(features, None, ["C", "W"]), self.quantiles, points)
            points *= self.scale
        return points

    def similarity(self, points: Floats, others: Floats) -> Floats:
        """Return the kernel between two sets of points of one precision."""
        if self.kind == "waves":
            angles = points @ others.T
            angles[:, 1::2] -= np.pi / 2
            return np.cos(angles, out=angles)
        exponent = self._distances(points, others)
        # Anything smaller becomes subnormal in products, which are then very slow.
        np.minimum(exponent, 18 if exponent.itemsize == 4 else 150, out=exponent)
        np.negative(exponent, out=exponent)
        return np.exp(exponent, out=exponent)

    def _distances(self, points: Floats, others: Floats) -> Floats:
        if self.kind == "laplace":
            distances = np.zeros((len(points), len(others)), points.dtype)
            columns = np.array(others.T, order="C")
            _city_block(np.ascontiguousarray(points), columns, distances)
            return distances
        distances = points @ (-2 * others.T)
        distances += np.einsum("ij,ij->i", points, points)[:, None]
        distances += np.einsum("ij,ij->i", others, others)
        return np.maximum(distances, 0, out=distances)

    def to_state(self) -> State:
        """Return what a model file stores."""
        return {
            "kind": self.kind,
            "scale": self.scale,
            "quantiles": self.quantiles,
        }

    @classmethod
    def from_state(cls, stored: Stored, n_features: int) -> "Geometry":
        """Rebuild from a model file."""
        quantiles = None
        if stored.has("quantiles"):
            quantiles = stored.array("quantiles", np.float64, (n_features, None))
            stored.require(
                quantiles.shape[1] > 1 and (np.diff(quantiles) >= 0).all(),
                "has quantiles that do not rise",
            )
        return cls(
            stored.text("kind", ["gaussian", "laplace", "waves"]),
            stored.array("scale", np.float64, (n_features,)),
            quantiles,
        )


def _spaced(features: Floats, most: int) -> Floats:
    """Take at most so many rows, evenly spread through the table."""
    n_rows = features.shape[0]
    return features[np.linspace(0, n_rows - 1, min(n_rows, most)).astype(np.intp)]
