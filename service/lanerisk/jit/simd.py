"""SIMD: a numba type for sixteen float32 values that are computed on together.

The roll-out holds one trajectory in each slot of a vector. Its equations then read as if for one
trajectory, and LLVM maps them onto the processor's vector registers (AVX, NEON).
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.types.containers import NamedUniTuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

SIMD_WIDTH = 16

type Simd = Any
"""In arithmetic, a plain number stands for a copy of itself in each slot."""

_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)


class _SimdType(types.Type):
    pass


_SIMD = _SimdType("Simd")
_ROW = types.Array(types.float32, 1, "C")


@register_model(_SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments of a call, with each plain number copied into every slot."""

    def widen(value: Any, numba_type: Any) -> Any:
        if numba_type == _SIMD:
            return value
        number = context.cast(builder, value, numba_type, types.float32)
        first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), SIMD_WIDTH)(None))

    return [widen(value, numba_type) for value, numba_type in zip(values, signature.args, strict=True)]


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _SIMD if _SIMD in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _vectors(context, builder, signature, values)
        # These let LLVM drop x·0 and x + 0, which leaves of `adjoint_of` only the terms that matter.
        flags = ["contract", "nsz", *(["nnan"] if instruction == "fmul" else [])]
        return getattr(builder, instruction)(*operands, flags=flags)

    type_callable(symbol)(lambda _context: result_type)
    for operands in ((_SimdType, _SimdType), (_SimdType, types.Number), (types.Number, _SimdType)):
        lower_builtin(symbol, *operands)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _intrinsic(in_python: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Without the compiler, as in a debugger, a vector is a NumPy array."""
    return lambda definition: in_python if config.DISABLE_JIT else intrinsic(definition)


@_intrinsic(lambda number: np.full(SIMD_WIDTH, number, np.float32))
def filled(_context: Any, number: Any) -> Any:
    return _SIMD(number), lambda *call: _vectors(*call)[0]


@_intrinsic(lambda numbers: numbers._make(map(filled, numbers)))
def filled_each(_context: Any, numbers: Any) -> Any:
    """`filled`, for each field of a named tuple."""
    result = NamedUniTuple(_SIMD, numbers.count, numbers.instance_class)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        fields = cgutils.unpack_tuple(builder, values[0])
        return context.make_tuple(builder, result, _vectors(context, builder, result(*numbers), fields))

    return result(numbers), emit


@_intrinsic(lambda left, right, then, otherwise: np.where(left < right, then, otherwise))
def where_less(_context: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, in each slot."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, then, otherwise = _vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _SIMD(left, right, then, otherwise), emit


@_intrinsic(np.sqrt)
def sqrt(_context: Any, vector: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(_VECTOR, [_VECTOR])
        root = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.sqrt.v{SIMD_WIDTH}f32")
        return builder.call(root, values)

    return _SIMD(_SIMD), emit


@_intrinsic(np.sum)
def total(_context: Any, vector: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        add = cgutils.get_or_insert_function(
            builder.module, prototype, f"llvm.vector.reduce.fadd.v{SIMD_WIDTH}f32"
        )
        return builder.call(add, [ir.FloatType()(-0.0), values[0]], fastmath=["reassoc"])

    return types.float32(_SIMD), emit


def _address(context: Any, builder: Any, row: Any) -> Any:
    return builder.bitcast(context.make_array(_ROW)(context, builder, row).data, _VECTOR.as_pointer())


@_intrinsic(lambda row: row[:SIMD_WIDTH].copy())
def load(_context: Any, row: Any) -> Any:
    """The first SIMD_WIDTH values of a contiguous float32 row."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0]), align=4)

    return _SIMD(_ROW), emit


@_intrinsic(lambda like, rows: like._make(rows[: len(like)].copy()))
def load_each(_context: Any, like: Any, rows: Any) -> Any:
    """A named tuple of the same class as `like`, from the first rows of an array [row, slot]."""
    result = NamedUniTuple(_SIMD, like.count, like.instance_class)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = builder.bitcast(
            context.make_array(rows)(context, builder, values[1]).data, _VECTOR.as_pointer()
        )
        fields = [
            builder.load(builder.gep(first, [ir.IntType(32)(row)]), align=4) for row in range(like.count)
        ]
        return context.make_tuple(builder, result, fields)

    return result(like, rows), emit


@_intrinsic(lambda a, scale, b: a._make(one + scale * other for one, other in zip(a, b, strict=True)))
def add_scaled_each(_context: Any, a: Any, scale: Any, b: Any) -> Any:
    """a + scale · b, for named tuples of vectors."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pairs = zip(*(cgutils.unpack_tuple(builder, values[at]) for at in (0, 2)), strict=True)
        fused = ["contract"]
        sums = [builder.fadd(x, builder.fmul(values[1], y, flags=fused), flags=fused) for x, y in pairs]
        return context.make_tuple(builder, a, sums)

    return a(a, _SIMD, b), emit


@_intrinsic(lambda row, vector: np.copyto(row[:SIMD_WIDTH], vector))
def store(_context: Any, row: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        builder.store(values[1], _address(context, builder, values[0]), align=4)
        return context.get_dummy_value()

    return types.void(_ROW, _SIMD), emit
