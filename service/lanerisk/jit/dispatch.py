"""A cheaper way to call compiled code many times."""

from collections.abc import Callable
from typing import Any

import numba


def with_fixed_types(entry: Any) -> Callable[..., Any]:
    """For a caller whose arguments always have the types and layouts of its first call. Nothing checks that.

    numba otherwise works the types out at each call, which with cold caches takes as long as a whole cycle.
    """
    if numba.config.DISABLE_JIT:
        return entry
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or entry.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return call
