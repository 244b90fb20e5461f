"""Where compiled code is kept, and how compiling it is shown."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path


def show_compiling() -> AbstractContextManager[Callable[[float], None]]:
    """The command line puts a progress bar here, which advances by one for each compiled function."""
    return nullcontext(lambda _: None)


def cache_folder() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    return Path(os.environ.get("LANERISK_CACHE") or user_cache / "lanerisk")
