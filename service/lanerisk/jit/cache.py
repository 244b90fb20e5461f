"""A disk cache of machine code that is safe in a car.

numba's own cache refuses a read-only folder, raises on a file that a power cut has damaged, and runs
old code after a callee in another file has changed. This one does none of those.
"""

import functools
import hashlib
import inspect
import logging
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys

from lanerisk.cache import cache_folder
from lanerisk.jit.progress import announce_compilation

_IMPORT_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*|.*)", re.MULTILINE)

log = logging.getLogger(__name__)


@functools.cache
def _source_digest(source: Path) -> str:
    """Of a kernel's file and of every file that it imports from lanerisk or its own folder, however far."""
    sources, unread = set(), {source}
    while unread:
        sources |= unread
        unread = {imported for file in unread for imported in _imported_files(file)} - sources
    return hashlib.sha256(b"".join(sorted(file.read_bytes() for file in sources))).hexdigest()[:16]


@functools.cache
def _imported_files(source: Path) -> list[Path]:
    files = []
    for module, names in _IMPORT.findall(source.read_text("utf-8")):
        # Once installed, the libraries lie beside lanerisk. They must not count, or a checkout would differ.
        folder = _IMPORT_ROOT if module.startswith("lanerisk") else source.parent
        path = folder.joinpath(*module.split("."))
        submodules = re.findall(r"\w+", names) if path.is_dir() else []
        files += [path.with_suffix(".py"), *(path / f"{name}.py" for name in submodules)]
    return [file for file in files if file.is_file()]


class _Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._py_file = inspect.getfile(function)
        self._digest = _source_digest(Path(self._py_file))

    @classmethod
    def from_function(cls, function: Callable[..., Any], _source: str) -> _Locator:
        return cls(function)

    def get_cache_path(self) -> str:
        return str(cache_folder() / self._digest)

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return self._digest


class _CacheFiles(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        # Damaged machine code would crash the process instead of raising, so it carries a checksum.
        payload = caching.dumps(super().reduce(compiled))
        return hashlib.sha256(payload).digest(), payload

    def rebuild(self, target_context: Any, stored: tuple[bytes, bytes]) -> Any:
        checksum, payload = stored
        if hashlib.sha256(payload).digest() != checksum:
            raise ValueError("wrong checksum")
        return super().rebuild(target_context, pickle.loads(payload))


class Cache(caching.FunctionCache):
    _impl_class = _CacheFiles

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            # The public method first sets up all of the compiler, which costs 15 MB and 0.2 s.
            rtsys.initialize(target_context)
            compiled = self._load_overload(signature, target_context)
        except Exception as error:  # unpickling a damaged file can raise anything
            log.warning("The compiled code in %s is damaged (%s).", self.cache_path, error)
            self._store(self.flush)
            compiled = None
        if compiled is None:
            announce_compilation()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._store(functools.partial(super().save_overload, signature, compiled))

    def _store(self, write: Callable[[], None]) -> None:
        try:
            write()
        except Exception as error:  # a read-only folder, or a damaged index that cannot be replaced
            log.warning("Cannot keep compiled code (%s). Set LANERISK_CACHE to a writable folder.", error)
