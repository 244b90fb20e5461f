"""How long work tells its caller how far it has come."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]
"""Takes a stage's title and total, and yields the function that is told of each advance."""
