"""The one way to write a result: whole or not at all, over nothing of value, and no less private."""

import gzip
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, TextIO

from lanerisk.errors import InputError
from lanerisk.outputs.atomic import atomic_file
from lanerisk.outputs.kinds import Kind
from lanerisk.outputs.permissions import access_to, folders_left


@dataclass(frozen=True)
class Outputs:
    """Writes the results of one command."""

    recordings: Sequence[Path] = ()
    settings: Sequence[Path] = ()
    """The other inputs: config, model, profiles and DBCs."""
    force: bool | None = None
    """Whether to replace any file that is not an input. None where the command has no --force."""

    def check(self, path: Path, kind: Kind) -> None:
        """Refuses a name that writing would refuse, so that no long work is done in vain."""
        with _explained(path):
            target = Path(os.path.realpath(path))  # or `new/../a.log` would seem not to exist
            if target.is_dir():
                raise InputError(f"{path} is a folder. Give a file's name.")
            if obstacle := next((up for up in path.parents if up.exists() and not up.is_dir()), None):
                raise InputError(f"{obstacle} is a file, and a folder is needed. Give another name.")
            if not target.is_file():
                return
            if _identity(target) in self._input_identities:
                raise InputError(f"{path} is also an input, and would be lost. Give another name.")
            if self.force or _is_stream(path) or not target.stat().st_size or kind.is_in(target):
                return
        cause = f"is not {kind.name}" if kind.matches else "is there already"
        remedy = "" if self.force is None else ", or --force to replace it"
        raise InputError(f"{path} {cause}, and would be lost. Give another name{remedy}.")

    @contextmanager
    def binary(self, path: Path, kind: Kind) -> Iterator[BinaryIO]:
        self.check(path, kind)
        with _explained(path):
            target = Path(os.path.realpath(path))
            if _is_stream(path) or _is_stream(target):
                with path.open("ab") as file:
                    yield file
                return
            recordings = [file for file in self.recordings if file.is_file()]
            sources = {*map(access_to, [*self._inputs, *folders_left(recordings, target)])}
            with atomic_file(target, sources) as draft:
                yield draft
                self.check(path, kind)  # something may have taken the name meanwhile

    @contextmanager
    def text(self, path: Path | None, kind: Kind) -> Iterator[TextIO]:
        """None is standard output, and .gz is packed."""
        if path is None:
            yield sys.stdout
            return
        with self.binary(path, kind) as file, ExitStack() as stack:
            is_packed = path.suffix.lower() == ".gz"
            raw = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file)) if is_packed else file
            # A file's name need not be valid text.
            text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="")
            stack.callback(text.detach)
            yield text

    @cached_property
    def _inputs(self) -> list[Path]:
        return [file for file in {*self.recordings, *self.settings} if file.is_file()]

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        return {*map(_identity, self._inputs)}


def _identity(path: Path) -> tuple[int, int]:
    """The same through any symbolic or hard link."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _is_stream(path: Path) -> bool:
    """A device, a pipe, or a descriptor that the shell has opened, whatever lies behind it."""
    is_descriptor = path == Path("/dev/stdout") or path.parent in (Path("/dev/fd"), Path("/proc/self/fd"))
    return is_descriptor or (path.exists() and not path.is_file())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check its folder and disk.") from error
