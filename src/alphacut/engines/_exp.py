"""Exponentials that Numba vectorises. Its own calls the C library for each value."""

import math

import numpy as np

from alphacut._jit import kernel

_TAYLOR = tuple(1 / math.factorial(power) for power in range(12))
_TAYLOR_SINGLE = tuple(map(np.float32, _TAYLOR))
_LOG_2 = math.log(2)
# Products of smaller results would be denormal, which slows some processors 100-fold.
_LOWEST, _LOWEST_SINGLE = -60.0, -30.0


@kernel(fastmath={"contract", "nsz", "nnan"})
def exp(x: float) -> float:
    """Return exp(max(x, -60)) to 13 digits, for x up to 700."""
    x = max(np.float64(x), _LOWEST)
    twos = np.rint(x * (1 / _LOG_2))
    r, c = x - twos * _LOG_2, _TAYLOR
    square = r * r
    low = (c[0] + c[1] * r) + (c[2] + c[3] * r) * square
    middle = (c[4] + c[5] * r) + (c[6] + c[7] * r) * square
    high = (c[8] + c[9] * r) + (c[10] + c[11] * r) * square
    series = low + (middle + high * (square * square)) * (square * square)
    # Adding 2**52 leaves the biased exponent in the lowest bits.
    bits = np.float64(twos + (2.0**52 + 1023)).view(np.int64)
    return series * np.int64(bits << 52).view(np.float64)


@kernel(fastmath={"contract", "nsz", "nnan"})
def exp_single(x: float) -> float:
    """Return exp(max(x, -30)) to 6 digits, for x up to 80, in half the time."""
    single = max(np.float32(x), np.float32(_LOWEST_SINGLE))
    twos = np.rint(single * np.float32(1 / _LOG_2))
    r, c = single - twos * np.float32(_LOG_2), _TAYLOR_SINGLE
    square = r * r
    high = (c[4] + c[5] * r) + c[6] * square
    series = (c[0] + c[1] * r) + ((c[2] + c[3] * r) + high * square) * square
    bits = np.float32(twos + np.float32(2**23 + 127)).view(np.int32)
    return series * np.int32(bits << 23).view(np.float32)
