"""How long work tells its caller how far it has come."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

type Progress = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]
"""Takes a stage's title and total, and yields the function that is told of each advance."""


def no_progress(title: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
    return nullcontext(lambda amount: None)
