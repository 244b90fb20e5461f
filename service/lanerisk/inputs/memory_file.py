"""Lets what a Python caller holds, such as a DataFrame or a fitted model, go the way of any file."""

import io
import os
from pathlib import Path
from typing import Any


class MemoryFile(type(Path())):  # type: ignore[misc]  # Path itself takes subclasses only from Python 3.12
    """Its name is for messages. It is no regular file, so no output can be mistaken for it."""

    content: bytes | None = None
    """None in the paths that derive from it, such as its parent."""

    def open(self, *arguments: Any, **options: Any) -> Any:
        if self.content is None:
            return super().open(*arguments, **options)
        return io.BufferedReader(io.BytesIO(self.content))

    def stat(self, **options: Any) -> os.stat_result:
        if self.content is None:
            return super().stat(**options)
        return os.stat_result((0, 0, 0, 0, 0, 0, len(self.content), 0, 0, 0))


def memory_file(name: str, text: str) -> Path:
    file = MemoryFile(name)
    file.content = text.encode(errors="backslashreplace")
    return file
