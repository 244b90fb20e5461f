"""Decorators and types for compiled code. With NUMBA_DISABLE_JIT=1 it all runs as plain Python."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lanerisk.jit.cache import Cache
from lanerisk.jit.linking import EntryCompiler, KernelCompiler

type Record = Any
"""One element of a structured array: a mutable struct inside compiled code."""

type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool]

_KERNEL: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": KernelCompiler}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Lets compiled code call a function. There it cannot allocate, and counts no references."""
    return register_jitable(**_KERNEL, _nrt=False)(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel so small that a call would cost more than its body."""
    return register_jitable(**_KERNEL, _nrt=False, forceinline=True)(function)


def allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may make arrays."""
    return register_jitable(**_KERNEL)(function)


def entry[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiles a function that Python calls, and keeps its machine code on disk."""
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    dispatcher = numba.njit(
        function, error_model="numpy", nogil=True, no_cfunc_wrapper=True, pipeline_class=EntryCompiler
    )
    dispatcher._cache = Cache(function)
    return dispatcher


def _interpreted(function: Any) -> Any:
    """With numba's ways: fields are attributes, integers wrap round, and dividing by 0 is no error."""

    def as_records(value: Any) -> Any:
        if hasattr(value, "_make"):
            return value._make(map(as_records, value))
        return value.view(np.recarray) if isinstance(value, np.ndarray) and value.dtype.names else value

    return np.errstate(all="ignore")(lambda *arguments: function(*map(as_records, arguments)))


def new_record(layout: np.dtype[Any]) -> Record:
    return np.zeros(1, layout).view(np.recarray)[0]


def switch(kernels: Sequence[Callable[[Any], Any]]) -> Callable[[int, Any], Any]:
    """One kernel that calls the one at an index. Compiled code cannot index functions by itself."""
    first = kernels[0]
    if len(kernels) == 1:
        return inlined(lambda index, argument: first(argument))
    rest = switch(kernels[1:])
    return inlined(lambda index, argument: rest(index - 1, argument) if index else first(argument))
