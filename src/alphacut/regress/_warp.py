"""An increasing map from targets to a scale on which errors look normal."""

from dataclasses import dataclass

import numpy as np

from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.labels import Intervals

_KNOTS = 33
_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Warp:
    """A broken line through (`values`, `images`), continued straight at both ends."""

    values: Floats
    images: Floats

    @classmethod
    def standard(cls, y: Intervals, weights: Floats) -> "Warp":
        """Return the straight line that gives the ends mean 0 and variance 1."""
        location, scale = y.location_and_scale(weights)
        return cls(np.array([location, location + scale]), np.array([0.0, 1.0]))

    @classmethod
    def skewed(cls, y: Intervals, weights: Floats, skew: float) -> "Warp":
        """Compress the high values, or the low ones if `skew` is negative.

        The curve is log(1 + skew × distance from the short tail), in standard units.
        It goes straight beyond the labels' ends, so it never invents a bound.
        """
        standard = cls.standard(y, weights)
        ends = np.concatenate([y.lower, y.upper])
        ends = np.unique(standard.forward(ends[np.isfinite(ends)]).round(9))
        if skew == 0 or len(ends) < 3:
            return standard
        knots = np.quantile(ends, np.linspace(0, 1, _KNOTS))
        origin = knots[0] if skew > 0 else knots[-1]
        images = np.log1p(skew * (knots - origin)) / skew
        # Beyond the ends nothing is observed, so the line there is no more daring
        # than the curve is on average.
        slopes = np.diff(images) / np.diff(knots)
        outer = np.maximum(slopes[[0, -1]], np.ptp(images) / np.ptp(knots))
        knots = np.concatenate([knots[:1] - 1, knots, knots[-1:] + 1])
        images = np.concatenate([images[:1] - outer[0], images, images[-1:] + outer[1]])
        values = standard.backward(knots)
        if not (np.diff(values) > 0).all():
            return standard
        location, scale = y.map(cls(values, images).forward).location_and_scale(weights)
        return cls(values, (images - location) / scale)

    def forward(self, values: Floats) -> Floats:
        """Map targets, which may be infinite, to the normal scale."""
        return _broken_line(values, self.values, self.images)

    def backward(self, images: Floats) -> Floats:
        """Undo `forward`."""
        return _broken_line(images, self.images, self.values)

    def log_slope(self, values: Floats) -> Floats:
        """Return what `forward` adds to a log density."""
        slopes = np.diff(self.images) / np.diff(self.values)
        return np.log(slopes)[np.searchsorted(self.values[1:-1], values)]

    def mean(self, centre: Floats, variance: float) -> Floats:
        """Return the targets' mean, for normal distributions of their images."""
        if len(self.values) == 2:
            return self.backward(centre)
        total = np.zeros(len(centre))
        for node, mass in zip(_NODES, _MASSES / _MASSES.sum(), strict=True):
            total += mass * self.backward(centre + node * np.sqrt(variance))
        return total

    def to_state(self) -> State:
        """Return what a model file stores."""
        return {"values": self.values, "images": self.images}

    @classmethod
    def from_state(cls, stored: Stored) -> "Warp":
        """Rebuild from a model file."""
        values = stored.array("values", np.float64, (None,))
        images = stored.array("images", np.float64, values.shape)
        rises = len(values) > 1 and (np.diff([values, images]) > 0).all()
        stored.require(rises, "has a scale that does not rise")
        return cls(values, images)


def _broken_line(points: Floats, xs: Floats, ys: Floats) -> Floats:
    piece = np.searchsorted(xs[1:-1], points)
    line = ys[piece] + (points - xs[piece]) * (np.diff(ys) / np.diff(xs))[piece]
    # Rounding must not carry a point past the next piece's start.
    return np.minimum(line, np.append(ys[1:-1], np.inf)[piece])
