"""A number type for kernels that holds one float for each of `WIDTH` people.

Arithmetic on it compiles to the processor's vector instructions. Kernels are therefore written
as if for one person and run on a block of them. The functions here exist only inside kernels.
"""

import operator
from collections.abc import Callable
from itertools import accumulate
from math import factorial
from math import log as scalar_log
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from rankstudy.models.compiling import step

WIDTH = 16

Lanes = Any
LaneArray = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_ITEM_SIZE = cgutils.intp_t(8 * WIDTH)
_CACHE_LINE = 64


class _LanesType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        from numba.core.typeconv import Conversion

        return Conversion.safe if other == types.float64 else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if other == types.float64 else None


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _DOUBLES)


@lower_cast(types.float64, _LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    first = builder.insert_element(_DOUBLES(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _define(function: Any, arity: int, emit: Callable[..., Any]) -> None:
    """Give `function` a meaning for lanes. A float among its arguments counts for every lane."""

    def typer(*arguments: Any) -> Any:
        if _lanes in arguments and all(a in (_lanes, types.float64) for a in arguments):
            return _lanes(*[_lanes] * arity)
        return None

    fixed_arity: list[Any] = [
        lambda a: typer(a),
        lambda a, b: typer(a, b),
        lambda a, b, c: typer(a, b, c),
    ]
    type_callable(function)(lambda context: fixed_arity[arity - 1])
    lower_builtin(function, *[_LanesType] * arity)(
        lambda context, builder, signature, values: emit(builder, *values)
    )


def _primitive(name: str, arity: int, emit: Callable[..., Any]) -> Callable[..., Lanes]:
    def stub(*arguments: Lanes) -> Lanes:
        raise TypeError(f"{name} exists only inside kernels")

    _define(stub, arity, emit)
    return stub


def _define_arithmetic(name: str, instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b, flags=["contract", "nsz"])

    _define(getattr(operator, name), 2, emit)
    _define(getattr(operator, f"i{name}"), 2, emit)


_define_arithmetic("add", "fadd")
_define_arithmetic("sub", "fsub")
_define_arithmetic("mul", "fmul")
_define_arithmetic("truediv", "fdiv")
_define(operator.neg, 1, lambda builder, a: builder.fneg(a))


def _choose(builder: Any, comparison: str, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), then, otherwise)


def _on_bits(instruction: str, operand: int) -> Callable[..., Any]:
    def emit(builder: Any, a: Any) -> Any:
        bits = getattr(builder, instruction)(builder.bitcast(a, _BITS), _BITS([operand] * WIDTH))
        return builder.bitcast(bits, _DOUBLES)

    return emit


# Both give their second argument if either is nan.
maximum = _primitive("maximum", 2, lambda builder, a, b: _choose(builder, ">", a, b, a, b))
minimum = _primitive("minimum", 2, lambda builder, a, b: _choose(builder, "<", a, b, a, b))
if_positive = _primitive(
    "if_positive", 3, lambda builder, x, a, b: _choose(builder, ">", x, _DOUBLES(None), a, b)
)
if_equal = _primitive(  # and zero otherwise
    "if_equal", 3, lambda builder, a, b, then: _choose(builder, "==", a, b, then, _DOUBLES(None))
)
_into_exponent = _primitive("_into_exponent", 1, _on_bits("shl", 52))
_out_of_exponent = _primitive("_out_of_exponent", 1, _on_bits("lshr", 52))
_as_large_integer = _primitive("_as_large_integer", 1, _on_bits("or_", 0x433 << 52))
_fraction_bits = _primitive("_fraction_bits", 1, _on_bits("and_", (1 << 52) - 1))
_above_one = _primitive("_above_one", 1, _on_bits("or_", 0x3FF << 52))


class _LaneArrayType(types.Array):
    """Indexed one element at a time, and never from the end."""

    def __init__(self, ndim: int) -> None:
        super().__init__(_lanes, ndim, "C", name=f"lane_array({ndim}d)", aligned=False)


register_model(_LaneArrayType)(models.ArrayModel)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Loops over lanes run a handful of times, so unrolling them costs time, both to compile and to
    # run. LLVM leaves a loop alone if it holds a "convergent" instruction, even an empty one.
    empty = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(empty, [], attrs=["convergent", "nounwind", "readnone"])
    array = context.make_array(signature.args[0])(context, builder, values[0])
    if signature.args[0].ndim == 1:
        return builder.gep(array.data, [values[1]], inbounds=True)
    row, column = cgutils.unpack_tuple(builder, values[1])
    start = builder.mul(row, builder.extract_value(array.shape, 1))
    return builder.gep(builder.gep(array.data, [start], inbounds=True), [column], inbounds=True)


@lower_builtin(operator.getitem, _LaneArrayType, types.Integer)
@lower_builtin(operator.getitem, _LaneArrayType, types.BaseTuple)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=8)


@lower_builtin(operator.setitem, _LaneArrayType, types.Integer, types.Any)
@lower_builtin(operator.setitem, _LaneArrayType, types.BaseTuple, types.Any)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = context.cast(builder, values[2], signature.args[2], _lanes)
    builder.store(value, _address(context, builder, signature, values), align=8)
    return context.get_dummy_value()


def _lane_array(
    context: Any, builder: Any, kind: Any, data: Any, shape: Any, strides: Any, memory: Any
) -> Any:
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=_ITEM_SIZE, meminfo=memory
    )
    return array._getvalue()


_intrinsic: Any = intrinsic  # its own annotations count the typing context as an argument


@_intrinsic
def as_lanes(context: Any, array: Any) -> Any:
    """View a contiguous float array, whose last axis has length `WIDTH`, as lanes."""
    result = _LaneArrayType(array.ndim - 1)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        shape = cgutils.unpack_tuple(builder, source.shape)[:-1]
        strides = cgutils.unpack_tuple(builder, source.strides)[:-1]
        view = _lane_array(context, builder, result, source.data, shape, strides, source.meminfo)
        return impl_ret_borrowed(context, builder, result, view)

    return result(array), emit


@_intrinsic
def new_lanes(context: Any, *shape: Any) -> Any:
    """Workspace that starts on a cache line. `np.empty` may split every vector over two."""
    result = _LaneArrayType(len(shape))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lengths = cgutils.unpack_tuple(builder, values[0])
        size, *strides = [*accumulate(lengths[::-1], builder.mul, initial=_ITEM_SIZE)][::-1]
        memory = context.nrt.meminfo_alloc_aligned(builder, size, _CACHE_LINE)
        data = context.nrt.meminfo_data(builder, memory)
        return _lane_array(context, builder, result, data, lengths, strides, memory)

    return result(types.StarArgTuple.from_types(shape)), emit


@_intrinsic
def pick_up(context: Any, singles: Any, starts: Any, offset: Any) -> Any:
    """singles.flat[starts + offset], from a float32 array and one start for each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = builder.gep(
            context.make_array(singles)(context, builder, values[0]).data, [values[2]]
        )
        first = context.make_array(starts)(context, builder, values[1]).data
        result = ir.VectorType(ir.FloatType(), WIDTH)(ir.Undefined)
        for lane in map(ir.IntType(32), range(WIDTH)):
            address = builder.gep(source, [builder.load(builder.gep(first, [lane]))])
            result = builder.insert_element(result, builder.load(address), lane)
        return builder.fpext(result, _DOUBLES)

    return _lanes(singles, starts, types.int64), emit


@_intrinsic
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start moving array[index] into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [start.type, *(flag.type for flag in flags)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, 8 * WIDTH, _CACHE_LINE):
            builder.call(hint, [builder.gep(start, [cgutils.intp_t(offset)]), *flags])

    return types.none(array, index), emit


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Each lane, and its address in the element at its own position, counted row by row."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    floats = builder.bitcast(array.data, ir.DoubleType().as_pointer())
    offsets = builder.fptosi(values[1], ir.VectorType(ir.IntType(32), WIDTH))
    offsets = builder.mul(offsets, offsets.type([WIDTH] * WIDTH))
    for lane in map(ir.IntType(32), range(WIDTH)):
        yield (
            lane,
            builder.gep(builder.gep(floats, [lane]), [builder.extract_element(offsets, lane)]),
        )


@_intrinsic
def fetch(context: Any, array: Any, position: Any) -> Any:
    """array[position], where the position differs from person to person."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = _DOUBLES(ir.Undefined)
        for lane, address in _addresses(context, builder, signature, values):
            result = builder.insert_element(result, builder.load(address), lane)
        return result

    return _lanes(array, _lanes), emit


@_intrinsic
def scatter(context: Any, array: Any, position: Any, value: Any) -> Any:
    """array[position] = value, likewise."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for lane, address in _addresses(context, builder, signature, values):
            builder.store(builder.extract_element(values[2], lane), address)

    return types.none(array, _lanes, _lanes), emit


# The C library's exp and log take one number at a time. These are as exact, to 2 units in the
# last place, and stay in the vector registers.
_TWO_TO_52 = 2.0**52
LN2 = scalar_log(2)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_EXPM1_SERIES = tuple(1 / factorial(n) for n in range(12, 0, -1))
_ATANH_SERIES = tuple(2 / n for n in range(19, 0, -2))
_ROOT_TWO = float(np.sqrt(2))


@step
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Horner's rule in two halves, which the processor can overlap. Highest power first."""
    square = x * x
    odd = coefficients[0] * square + coefficients[2]
    even = coefficients[1] * square + coefficients[3]
    for i in range(4, len(coefficients), 2):
        odd, even = odd * square + coefficients[i], even * square + coefficients[i + 1]
    return odd * x + even


@step
def two_to(whole: Lanes) -> Lanes:
    """For a whole number up to 1,000. One below -1,000 counts as that."""
    return _into_exponent(maximum(-1000.0, whole) + (_TWO_TO_52 + 1023))


@step
def _exponent(x: Lanes) -> Lanes:
    return _as_large_integer(_out_of_exponent(x)) - (_TWO_TO_52 + 1023)


@step
def split(x: Lanes) -> tuple[Lanes, Lanes]:
    """A mantissa from 1 to 2 and a whole exponent, with x = mantissa × 2^exponent."""
    return _above_one(_fraction_bits(x)), _exponent(x)


@step
def split_exp(x: Lanes) -> tuple[Lanes, Lanes]:
    """A small excess and a whole exponent, with exp(x) = (1 + excess) × 2^exponent."""
    x = maximum(-1e12, x)
    whole = x * (1 / LN2) + 1.5 * _TWO_TO_52 - 1.5 * _TWO_TO_52  # which rounds
    rest = x - whole * _LN2_HIGH - whole * _LN2_LOW
    return rest * _polynomial(_EXPM1_SERIES, rest), whole


@step
def exp_and_complement(x: Lanes) -> tuple[Lanes, Lanes]:
    """exp(x) and 1 - exp(x), the second without cancellation near zero. x is kept within ±693."""
    excess, whole = split_exp(minimum(693.0, x))
    power = two_to(whole)
    return power + power * excess, (1.0 - power) - power * excess


@step
def exp(x: Lanes) -> Lanes:
    return exp_and_complement(x)[0]


@step
def log(x: Lanes) -> Lanes:
    """For x between 1e-300 and 1e300."""
    whole = _exponent(x * _ROOT_TWO)
    near_one = x * two_to(-whole)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    return whole * LN2 + ratio * _polynomial(_ATANH_SERIES, ratio * ratio)
