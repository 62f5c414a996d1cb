"""What the forest's kernels share: decorators, random numbers and prefetching."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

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


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading an element into the cache. An index out of range is harmless."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        # For reading, into every level, as data.
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(array, types.intp), generate


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments)
