"""What it means for two rows to be alike."""

from dataclasses import dataclass, replace

import numpy as np

from alphacut._jit import kernel
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.engines._pooling import most_cuts
from alphacut.engines.kernel_ridge._similarity import Similarity

_QUANTILES = 65
_SAMPLE_ROWS = 5000
_DISTANCE_ROWS = 300


@kernel
def _ranks(features: Floats, quantiles: Floats, ranks: Floats) -> None:
    last = quantiles.shape[1] - 1
    # A few rows at a time, so that both they and a column's knots stay in the cache.
    for first in range(0, len(features), 64):
        for column in range(len(quantiles)):
            knots = quantiles[column]
            for row in range(first, min(first + 64, len(features))):
                # Knots are rounded alike, so that ties stay ties in either precision.
                value = np.float32(features[row, column])
                # Counting has no branch to mispredict, and so beats bisection.
                below = reached = 0
                for place in range(len(knots)):
                    below += knots[place] < value
                    reached += knots[place] <= value
                if below < reached:
                    rank = (below + reached - 1) / 2
                elif below == 0 or below > last:
                    rank = float(min(below, last))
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
        exp(-squared Euclidean distance), exp(-city-block distance), or random
        Fourier features. Only older model files hold the last.
    scale : ndarray of shape (n_coordinates,)
        Multiplies each feature, or each of its projections.
    quantiles : ndarray of shape (n_features, n_knots) or None
        If given, each feature is first replaced by its rank among these.
    projection : ndarray of shape (n_features, n_coordinates) or None
        If given, the features are first multiplied by it.
    """

    kind: str
    scale: Floats
    quantiles: Floats | None = None
    projection: Floats | None = None

    @classmethod
    def gaussian(cls, features: Floats, width: float = 1.0) -> "Geometry":
        """Make a Gaussian kernel whose σ is `width` typical distances."""
        return cls("gaussian", np.ones(features.shape[1])).sized(features, width)

    @classmethod
    def laplace(cls, features: Floats, width: float = 1.0) -> "Geometry":
        """Make exp(-city-block distance / `width` typical ones) on feature ranks."""
        sample = spaced(features, _SAMPLE_ROWS).astype(np.float32).astype(np.float64)
        # A knot is the mean of a run of values, and so gives away no single one.
        n_knots = min(most_cuts(len(sample)), _QUANTILES)
        runs = np.array_split(np.sort(sample, axis=0).repeat(3, axis=0), n_knots)
        quantiles = np.column_stack([run.mean(axis=0) for run in runs])
        quantiles = quantiles.astype(np.float32).astype(np.float64)
        scale = np.ones(features.shape[1])
        return cls("laplace", scale, quantiles).sized(features, width)

    def sized(self, features: Floats, width: float) -> "Geometry":
        """Rescale so that the kernel's width is a multiple of the mean distance."""
        points = self.points(spaced(features, _DISTANCE_ROWS).astype(np.float64))
        distances = Similarity(self.kind, points).distances(points)
        if self.kind == "gaussian":
            distances = np.sqrt(2 * distances)
        typical = distances.mean()
        return replace(
            self, scale=self.scale / (width * typical if typical > 1e-6 else 1)
        )

    def points(self, features: Floats) -> Floats:
        """Map finite features to points, keeping their precision."""
        if self.projection is not None:
            return features @ (self.projection * self.scale).astype(features.dtype)
        if self.quantiles is None:
            return features * self.scale.astype(features.dtype)
        # Single precision throughout, so that a tie with a landmark stays one.
        points = np.empty(features.shape, np.float32)
        _ranks(np.require(features, None, ["C", "W"]), self.quantiles, points)
        points *= self.scale
        return points.astype(features.dtype, copy=False)

    def pull_back(self, directions: Floats) -> Floats:
        """Return the projection of features that equals this projection of points."""
        scaled = self.scale[:, None] * directions
        return scaled if self.projection is None else self.projection @ scaled

    def to_state(self) -> State:
        """Return what a model file stores."""
        return {
            "kind": self.kind,
            "scale": self.scale,
            "quantiles": self.quantiles,
            "projection": self.projection,
        }

    @classmethod
    def from_state(cls, stored: Stored, n_features: int) -> "Geometry":
        """Rebuild from a model file."""
        quantiles = projection = None
        if stored.has("projection"):
            projection = stored.array("projection", np.float64, (n_features, None))
            n_features = projection.shape[1]
            stored.require(n_features, "has an empty projection")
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
            projection,
        )


def spaced(features: Floats, most: int) -> Floats:
    """Take at most so many rows, evenly spread through the table."""
    n_rows = features.shape[0]
    return features[np.linspace(0, n_rows - 1, min(n_rows, most)).astype(np.intp)]
