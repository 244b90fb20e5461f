"""Where compiled code is kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    return Path(os.environ.get("LANERISK_CACHE") or user_cache / "lanerisk")
