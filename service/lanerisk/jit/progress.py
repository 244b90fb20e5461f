"""Tells the user that kernels are being compiled."""

import functools
import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from numba.core import event

from lanerisk import cache

log = logging.getLogger(__name__)


class _Listener(event.Listener):
    """numba compiles one entry at a time, and each kernel that it calls within it."""

    def __init__(self) -> None:
        self._depth, self._shown = 0, ExitStack()
        self._advance: Callable[[float], None] = lambda _: None

    def on_start(self, _: Any) -> None:
        if self._depth == 0:
            self._advance = self._shown.enter_context(cache.show_compiling())
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        self._advance(1)
        if self._depth == 0:
            self._shown.close()


@functools.cache
def announce_compilation() -> None:
    log.info("Compiling for this processor. That happens once, and takes up to a minute.")
    event.register("numba:compile", _Listener())
