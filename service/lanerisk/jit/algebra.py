"""Small linear algebra on tuples, which stay in registers. Elements are numbers or SIMD vectors."""

from collections.abc import Callable
from typing import Any

from lanerisk.jit.decorators import inlined
from lanerisk.jit.simd import Simd, filled_each, where_less

type Vector = tuple[Any, Any, Any]
type Matrix = tuple[Vector, Vector, Vector]


@inlined
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def add_scaled(a: Vector, scale: Any, b: Vector) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@inlined
def apply(m: Matrix, v: Vector) -> Vector:
    return dot(m[0], v), dot(m[1], v), dot(m[2], v)


@inlined
def transposed(m: Matrix) -> Matrix:
    return (m[0][0], m[1][0], m[2][0]), (m[0][1], m[1][1], m[2][1]), (m[0][2], m[1][2], m[2][2])


@inlined
def product(a: Matrix, b: Matrix) -> Matrix:
    columns = transposed(b)
    return apply(columns, a[0]), apply(columns, a[1]), apply(columns, a[2])


@inlined
def add_outer(m: Matrix, a: Vector, b: Vector) -> Matrix:
    """m + a bᵀ"""
    return add_scaled(m[0], a[0], b), add_scaled(m[1], a[1], b), add_scaled(m[2], a[2], b)


@inlined
def propagate(covariance: Matrix, m: Matrix, scale: Any, noise: Matrix) -> Matrix:
    """m · covariance · mᵀ + scale · noise"""
    first = add_scaled(apply(m, apply(covariance, m[0])), scale, noise[0])
    second = add_scaled(apply(m, apply(covariance, m[1])), scale, noise[1])
    third = add_scaled(apply(m, apply(covariance, m[2])), scale, noise[2])
    return first, (first[1], second[1], second[2]), (first[2], second[2], third[2])


def unit_vectors(kind: Any) -> tuple[Any, ...]:
    """Of a named tuple whose fields are 0 by default."""
    return tuple(kind(**{field: 1.0}) for field in kind._fields)


def adjoint_of(linear: Callable[[Any, Any], Any], units: tuple[Any, ...]) -> Callable[[Any, Any], Any]:
    """The kernel for Mᵀg, where `linear(x, parameters)` is Mx on SIMD vectors. Element j is g · M eⱼ."""
    if not units:
        return inlined(lambda gradient, parameters: ())
    unit, rest = units[0], adjoint_of(linear, units[1:])

    @inlined
    def adjoint(gradient: Any, parameters: Any) -> Any:
        return (_inner(gradient, linear(filled_each(unit), parameters)), *rest(gradient, parameters))

    return adjoint


@inlined
def _inner(a: Any, b: Any) -> Any:
    total = a[0] * b[0]
    for index in range(1, len(a)):
        total = total + a[index] * b[index]
    return total


@inlined
def lesser(a: Simd, b: Simd) -> Simd:
    return where_less(a, b, a, b)


@inlined
def greater(a: Simd, b: Simd) -> Simd:
    return where_less(b, a, a, b)


@inlined
def exponential(x: Simd) -> Simd:
    """Within 1e-5 for |x| under 4, by arithmetic alone."""
    small = x * (1 / 32)
    power = 1.0 + small * (1.0 + small * (0.5 + small * (1 / 6 + small * (1 / 24))))
    for _ in range(5):
        power = power * power
    return power
