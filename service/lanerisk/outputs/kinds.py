"""The kinds of file that we write, and how each shows by its content that we wrote it."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lanerisk.outputs.columns import risk_columns

PICTURE_METADATA = {"Software": "lanerisk"}

_HEAD_BYTES = 65_536
_CHECKSUM = "# Written by `lanerisk fit`, which replaces this file only while it has the checksum {}.\n"


class Kind(NamedTuple):
    name: str
    matches: Callable[[bytes], object] | None = None
    """Tests the start of a file. None where other programs write the very same."""
    confirms: Callable[[Path], bool] = lambda _: True
    """Looks further into a file whose start matches."""

    def is_in(self, path: Path) -> bool:
        try:
            with path.open("rb") as file:
                content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
                return bool(self.matches and self.matches(content.read(_HEAD_BYTES)) and self.confirms(path))
        except OSError, EOFError, zlib.error:
            return False


def starting_with(name: str, pattern: bytes) -> Kind:
    return Kind(name, re.compile(pattern, re.DOTALL).match)


def json_with(name: str, *keys: str) -> Kind:
    return starting_with(name, b"".join(b'(?=.*"%b":)' % key.encode() for key in keys) + rb"[\[{]\n")


def table_of(name: str, columns: Sequence[str], fewest: int | None = None) -> Kind:
    """An earlier release may have written fewer columns. One that we do not know is a user's work."""
    least = fewest or len(columns) // 2 + 1

    def matches(head: bytes) -> bool:
        found = head.partition(b"\n")[0].decode(errors="replace").split(",")
        return len(found) >= least and found[:3] == [*columns[:3]] and {*found} <= {*columns}

    return Kind(name, matches)


def with_checksum(model_text: str) -> str:
    """Tells a model as it was fitted from one that a user has tuned since."""
    digest = hashlib.sha256(model_text.encode(errors="backslashreplace")).hexdigest()
    return model_text + _CHECKSUM.format(digest[:12])


def _is_as_fitted(head: bytes) -> bool:
    lines = head.decode(errors="replace").splitlines(keepends=True)
    return with_checksum("".join(lines[:-1])) == "".join(lines)


CAN_LOG = Kind("a CAN log")
SIGNAL_TABLE = Kind("a signal table")
RISKS = table_of(
    "a table of results", [column.name for column in risk_columns()], fewest=len(risk_columns(0))
)
MODEL = Kind("a model as `fit` wrote it", _is_as_fitted)
FORECASTS = starting_with("a table of forecasts", rb"[^\n]*,p_departure,p_left,p_error,p_if_attentive\n")
ANALYSIS = starting_with("a table for analysis", rb"drive,period,marker,")
REPORT = starting_with("a drive report", rb"\s*<!doctype html>.* lanerisk drive report</title>")
FINDINGS = starting_with("a list of findings", rb"Quantity +Source\b")
SCORES = json_with("a file of scores", "drivers", "folds", "answered", "before_departure")
PROTOCOLS = json_with("a file of the protocols' scores", "protocol", "squared_error_m2", "gaze_kl")
PICTURE = starting_with(
    "a picture of ours",
    # Release 0.1.0 did not sign scores.png, which is known by its 1300 x 440 pixels.
    rb"\x89PNG(.*tEXtSoftware\0lanerisk|.{8}IHDR\0\0\x05\x14\0\0\x01\xb8.*Software\0Matplotlib)",
)
