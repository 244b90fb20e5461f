"""Bytes as text, and wording that several messages share."""

import io
import math
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from lanerisk.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def decoded(content: bytes) -> CharsetMatch:
    """Its `str` is the text, in the first of _ENCODINGS that fits every byte. The last fits any.

    With a sample of one character, the library cannot prefer a garbled reading for looking more like prose.
    """
    return from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )[0]


def text_lines(content: bytes) -> io.StringIO:
    """With every kind of line end as LF."""
    return io.StringIO(str(decoded(content)), newline=None)


def read_text(path: Path, largest_mb: int) -> str:
    try:
        if path.stat().st_size > largest_mb * 1e6:
            raise InputError(f"{path} is over {largest_mb} MB, the limit for its kind. Is it the right file?")
        # Not through text_lines, whose buffer takes four bytes a character.
        return io.IncrementalNewlineDecoder(None, True).decode(str(decoded(path.read_bytes())), True)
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
