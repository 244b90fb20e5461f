"""Small text files that are read whole, and wording that several messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from lanerisk.errors import InputError


def read_text(path: Path, largest_mb: int) -> str:
    try:
        if path.stat().st_size > largest_mb * 1e6:
            raise InputError(f"{path} is over {largest_mb} MB, the limit for its kind. Is it the right file?")
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A question to append to a message, or nothing if no known word is near."""
    spellings = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), spellings, n=1, cutoff=0.7)
    return f" Did you mean {spellings[near[0]]}?" if near else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
