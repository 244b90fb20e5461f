"""How a command starts and ends: with one message or none, and never a traceback for a user's mishap."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from lanerisk.errors import InputError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At the usual 700, a tenth of the start goes to searching the libraries' objects for garbage."""


class _StandardOutput(io.FileIO):
    """Says that it was this file which failed, and only once."""

    has_failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.has_failed else super().write(data)
        except OSError as error:
            self.has_failed = True
            if isinstance(error, BrokenPipeError):  # `head` has seen enough
                sys.exit(1)
            raise InputError(f"Standard output cannot be written: {error.strerror}.") from error


def run_program(name: str, program: Callable[[], object]) -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    earlier = sys.stdout or open(os.devnull)  # noqa: PTH123, SIM115  # if closed, it refuses every write
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(_StandardOutput(earlier.fileno(), "w", closefd=False)),
        earlier.encoding,
        "backslashreplace",
        line_buffering=earlier.isatty() or getattr(earlier, "write_through", False),
    )
    try:
        try:
            program()
        finally:
            gc.freeze()  # or Python goes through them all several times as it ends
            sys.stdout.flush()
    except InputError as error:
        sys.exit(f"{name}: {error}")
    except OSError as error:
        sys.exit(f"{name}: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
