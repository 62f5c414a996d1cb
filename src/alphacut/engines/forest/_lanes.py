"""Short float32 vectors for kernels, which LLVM maps to the processor's SIMD units.

Numba's vectoriser cannot keep sums in registers across a loop, and the split search
depends on that. A vector has 4 lanes (a *quad*) or 32. Arithmetic repeats the narrower
operand, or a scalar, to fill the wider one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from alphacut.engines.forest._compiled import call_llvm

QUAD = 4
LANES = 32

_INDEX = ir.IntType(32)


class _Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"float32x{width}")


def _floats(width: int) -> Any:
    return ir.VectorType(ir.FloatType(), width)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _floats(vector.width))


def _repeat(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if not isinstance(kind, _Vector):
        scalar = context.cast(builder, value, kind, types.float32)
        value = builder.insert_element(_floats(1)(None), scalar, _INDEX(0))
    order = [lane % value.type.count for lane in range(width)]
    return builder.shuffle_vector(value, value, ir.VectorType(_INDEX, width)(order))


def _lanewise(emit: Callable[..., Any], *kinds: Any, width: int = QUAD) -> Any:
    width = max(width, *(getattr(kind, "width", 1) for kind in kinds))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return emit(builder, *(_repeat(context, builder, *p, width) for p in pairs))

    return _Vector(width)(*kinds), generate


def _define_operator(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(getattr(ir.IRBuilder, instruction), a, b)

    @overload(operation)
    def select(a, b):  # type: ignore[no-untyped-def]
        if isinstance(a, _Vector) or isinstance(b, _Vector):
            return lambda a, b: apply(a, b)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def all_lanes(_: Any, a: Any) -> Any:
    """Repeat a scalar or a quad over 32 lanes."""
    return _lanewise(lambda builder, a: a, a, width=LANES)


@intrinsic
def smaller(_: Any, a: Any, b: Any) -> Any:
    """Take the minimum of each lane, or `b` where `a` is NaN."""
    return _lanewise(lambda to, a, b: to.select(to.fcmp_ordered("<", a, b), a, b), a, b)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """Take the maximum of each lane, or `b` where `a` is NaN."""
    return _lanewise(lambda to, a, b: to.select(to.fcmp_ordered(">", a, b), a, b), a, b)


@intrinsic
def floor(_: Any, a: Any) -> Any:
    """Round each lane down."""
    name = f"llvm.floor.v{a.width}f32"
    return _lanewise(lambda builder, a: call_llvm(builder, name, a.type, a), a)


@intrinsic
def if_at_most(_: Any, a: Any, b: Any, value: Any) -> Any:
    """Take `value` in the lanes where a <= b, and 0 in the others."""

    def emit(builder: Any, a: Any, b: Any, value: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", a, b), value, a.type(None))

    return _lanewise(emit, a, b, value)


@intrinsic
def quad(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Make a quad of four 16-bit integers, with NaN for a negative one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        packed = ir.VectorType(ir.IntType(16), QUAD)(None)
        for index, pair in enumerate(zip(values, signature.args, strict=True)):
            value = context.cast(builder, *pair, types.int16)
            packed = builder.insert_element(packed, value, _INDEX(index))
        wide = builder.sext(packed, ir.VectorType(_INDEX, QUAD))
        # A spread sign bit sets every bit, and that is a NaN.
        sign = builder.ashr(wide, wide.type([31] * QUAD))
        bits = builder.bitcast(builder.sitofp(wide, _floats(QUAD)), wide.type)
        return builder.bitcast(builder.or_(bits, sign), _floats(QUAD))

    return _Vector(QUAD)(a, b, c, d), generate


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """Return one lane."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float32(vector, index), generate


@intrinsic
def first_largest(_: Any, vector: Any) -> Any:
    """Return the first lane that holds the maximum. No lane may be negative."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        # Such floats are ordered like their bits, and integers reduce faster.
        bits = builder.bitcast(values[0], ir.VectorType(_INDEX, LANES))
        most = call_llvm(builder, f"llvm.vector.reduce.smax.v{LANES}i32", _INDEX, bits)
        spread = builder.shuffle_vector(
            builder.insert_element(bits, most, _INDEX(0)), bits, bits.type([0] * LANES)
        )
        hits = builder.bitcast(builder.icmp_signed("==", bits, spread), _INDEX)
        return builder.cttz(hits, cgutils.true_bit)

    return types.int32(vector), generate


def _address(context: Any, builder: Any, kind: Any, values: Any, width: int) -> Any:
    array = context.make_array(kind)(context, builder, values[0])
    first = cgutils.get_item_pointer(
        context,
        builder,
        kind,
        array,
        [values[1], values[1].type(0)],
        boundscheck=context.enable_boundscheck,
    )
    return builder.bitcast(first, _floats(width).as_pointer())


def _loader(width: int) -> Any:
    @intrinsic
    def load(_: Any, table: Any, row: Any) -> Any:
        """Read a row of a float32 table that is as wide as the vector."""

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            address = _address(context, builder, table, values, width)
            return builder.load(address, align=4, typ=_floats(width))

        return _Vector(width)(table, types.intp), generate

    return load


load_quad = _loader(QUAD)
load_lanes = _loader(LANES)


@intrinsic
def store(_: Any, table: Any, row: Any, vector: Any) -> Any:
    """Write a row of a float32 table that is as wide as the vector."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, table, values, vector.width)
        builder.store(values[2], address, align=4)

    return types.void(table, types.intp, vector), generate
