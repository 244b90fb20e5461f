"""Writes a file that has no name until it is whole, so that not even `kill -9` leaves a part of it."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lanerisk.outputs.permissions import Access, access_to, group_for, widest_mode


@contextmanager
def atomic_file(path: Path, sources: Collection[Access]) -> Iterator[BinaryIO]:
    """It and the folders made for it are open to nobody whom one of the sources shuts out."""
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir(widest_mode(sources, group_for(folder.parent)), exist_ok=True)
    mode = 0o600 if path.exists() else 0o666 & widest_mode(sources, group_for(path.parent))
    part = path.with_name(f".lanerisk-{secrets.token_hex(8)}.part")
    with _unnamed_file(path.parent, mode) as draft:
        yield draft
        draft.flush()
        try:
            _give_name(draft, part, mode)
            _set_permissions(part, path, sources)
            part.replace(path)
        finally:
            part.unlink(missing_ok=True)


def _unnamed_file(folder: Path, mode: int) -> BinaryIO:
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, mode), "w+b")
    except AttributeError, OSError:  # NFS, FAT and macOS lack O_TMPFILE
        return tempfile.TemporaryFile(dir=folder)


def _give_name(draft: BinaryIO, path: Path, mode: int) -> None:
    try:
        # Only with a dir_fd does Python call linkat, which can follow this link.
        os.link(f"/proc/self/fd/{draft.fileno()}", path, src_dir_fd=draft.fileno())
    except OSError:
        draft.seek(0)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as copy:
            shutil.copyfileobj(draft, copy)
            copy.flush()
            os.fsync(copy.fileno())


def _set_permissions(new: Path, old: Path, sources: Collection[Access]) -> None:
    """It keeps the group and mode of the file that it replaces, as far as it may."""
    like = new.stat()
    if old.exists():
        like, sources = old.stat(), [*sources, access_to(old)]
        with suppress(OSError):
            os.chown(new, -1, like.st_gid)
    with suppress(OSError):  # FAT has no permissions
        new.chmod(stat.S_IMODE(like.st_mode) & widest_mode(sources, new.stat().st_gid))
