"""Where compiled code is kept, and how compiling it is shown."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

show_compiling: Callable[[], AbstractContextManager[Callable[[float], None]]] = partial(
    nullcontext, lambda _: None
)
"""The command line puts a progress bar here, which advances by one for each compiled function."""


def cache_folder() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    return Path(os.environ.get("LANERISK_CACHE") or user_cache / "lanerisk")
