"""Who may be let into a result: nobody who is shut out of what it was made from."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

_NO_GROUP = -1


class Access(NamedTuple):
    """Who can read a file, or pass through a folder, besides its owner."""

    gid: int
    group: bool
    others: bool


def access_to(path: Path) -> Access:
    status = path.stat()
    bits = status.st_mode & (0o011 if stat.S_ISDIR(status.st_mode) else 0o044)
    return Access(_NO_GROUP if _has_acl(path) else status.st_gid, bool(bits & 0o070), bool(bits & 0o007))


def folders_left(files: Iterable[Path], destination: Path) -> Iterator[Path]:
    """Those that enclose the files but not the destination, which so loses their protection."""
    enclosing = {folder for parent in {file.resolve().parent for file in files} for folder in _from(parent)}
    yield from enclosing - {*_from(destination)}


def widest_mode(sources: Iterable[Access], gid: int) -> int:
    """For a file or folder of this group."""
    mode = 0o777
    for its_gid, group, others in sources:
        if its_gid != gid:  # then each class of ours can hold people of either class of the source
            group = others = group and others
        mode &= 0o700 | 0o070 * group | 0o007 * others
    return mode


def group_for(folder: Path) -> int:
    """The group that a new file in it will get."""
    status = folder.stat()
    return status.st_gid if status.st_mode & stat.S_ISGID else os.getegid()


def _from(folder: Path) -> tuple[Path, ...]:
    return folder, *folder.parents


def _has_acl(path: Path) -> bool:
    """With an access control list, the group's bits no longer say what the group may do."""
    try:
        return hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(path)
    except OSError:
        return False
