"""Output files that are whole or absent."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from lanerisk.errors import InputError


@contextmanager
def replacing(path: Path | None, inputs: Iterable[Path] = ()) -> Iterator[TextIO]:
    """A text file that takes its name once it is complete. None is standard output; .gz is packed."""
    if path is None:
        yield sys.stdout
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name for --out.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is also an input, and would be lost. Give another name for --out.")
    is_stream = path.exists() and not path.is_file()  # a pipe or a device must not be replaced
    draft = path if is_stream else path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(draft, "wt", encoding="utf-8", newline="") as file:
            yield file
        if not is_stream:
            draft.replace(path.resolve())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check its folder and disk.") from error
    finally:
        if not is_stream and draft.exists():
            draft.unlink()
