"""A numba type for sixteen float32 values that are computed on together.

The roll-out holds one trajectory in each place of a pack. Its equations then read as if for one
trajectory, and LLVM maps them onto the processor's vector registers (AVX, NEON).
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

Pack: TypeAlias = Any
"""WIDTH numbers. In arithmetic, a plain number stands for WIDTH copies of itself."""

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _PackType(types.Type):
    pass


_PACK = _PackType("Pack")
_ROW = types.Array(types.float32, 1, "C")


@register_model(_PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments of a call, with each plain number copied into every place."""

    def widen(value: Any, numba_type: Any) -> Any:
        if numba_type == _PACK:
            return value
        number = context.cast(builder, value, numba_type, types.float32)
        first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return [widen(value, numba_type) for value, numba_type in zip(values, signature.args, strict=True)]


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _PACK if _PACK in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _vectors(context, builder, signature, values)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    type_callable(symbol)(lambda _context: result_type)
    for operands in ((_PackType, _PackType), (_PackType, types.Number), (types.Number, _PackType)):
        lower_builtin(symbol, *operands)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def filled(_context: Any, number: Any) -> Any:
    return _PACK(number), lambda *call: _vectors(*call)[0]


@intrinsic
def where_less(_context: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, in each place."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, then, otherwise = _vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _PACK(left, right, then, otherwise), emit


@intrinsic
def sqrt(_context: Any, pack: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(_VECTOR, [_VECTOR])
        root = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.sqrt.v{WIDTH}f32")
        return builder.call(root, values)

    return _PACK(_PACK), emit


@intrinsic
def total(_context: Any, pack: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        add = cgutils.get_or_insert_function(
            builder.module, prototype, f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        )
        return builder.call(add, [ir.FloatType()(-0.0), values[0]], fastmath=["reassoc"])

    return types.float32(_PACK), emit


def _address(context: Any, builder: Any, row: Any) -> Any:
    return builder.bitcast(context.make_array(_ROW)(context, builder, row).data, _VECTOR.as_pointer())


@intrinsic
def load(_context: Any, row: Any) -> Any:
    """The first WIDTH values of a contiguous float32 row."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0]), align=4)

    return _PACK(_ROW), emit


@intrinsic
def store(_context: Any, row: Any, pack: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        builder.store(values[1], _address(context, builder, values[0]), align=4)
        return context.get_dummy_value()

    return types.void(_ROW, _PACK), emit
