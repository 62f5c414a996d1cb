"""What the forest's kernels share: decorators and random numbers."""

import numpy as np
from numba.extending import register_jitable

from alphacut._jit import kernel
from alphacut._typing import Array

# The kernels allocate nothing, so they can do without reference counts, whose atomic
# updates would make threads wait on each other.
stage = kernel(_nrt=False)
step = register_jitable(_nrt=False, error_model="numpy", forceinline=True)

# An unsigned index spares the test for a negative one in inner loops.
at = np.uint64


@step
def random_bits(state: Array) -> int:
    """Advance a SplitMix64 generator and return 32 of its bits."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = state[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(mixed >> np.uint64(32))  # type: ignore[return-value]


@step
def random_below(state: Array, limit: int) -> int:
    """Draw an integer in [0, limit), for a limit under 2**31."""
    return (random_bits(state) * limit) >> 32
