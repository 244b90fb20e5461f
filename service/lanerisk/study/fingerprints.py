"""Lets a model file say which drives it was fitted to, in comments that any reader of it skips."""

import hashlib
import re
import textwrap
from collections.abc import Iterable

import numpy as np

from lanerisk.samples import Quantity
from lanerisk.study.signals import Signals

MOST_DRIVES = 4000
"""Keeps the file small. Of more drives, it names a random sample."""
_LABEL = "Drive fingerprints: "
_NO_MARKING = hashlib.sha256().hexdigest()[:10]


def fingerprint(drive: Signals) -> str:
    """By the left marking's readings alone, so that a drive's name, clock and format do not count."""
    values_m = drive.readings(Quantity.LEFT_LINE_M)[1]
    # The shift keeps decimal and binary fractions off the edges, where rounding errors would decide.
    millimetres = np.floor(values_m[np.isfinite(values_m)] * 1000 + 1 / 3).astype("<i4")
    return hashlib.sha256(millimetres.tobytes()).hexdigest()[:10]


def fingerprint_comments(drives: Iterable[Signals]) -> list[str]:
    found = sorted({fingerprint(drive) for drive in drives} - {_NO_MARKING})
    return [_LABEL + line for line in textwrap.wrap(" ".join(found[:MOST_DRIVES]), 87)]


def was_fitted_to(model_text: str, drive: Signals) -> bool:
    listed = " ".join(re.findall(f"^# {_LABEL}(.*)", model_text, re.MULTILINE))
    return bool(listed) and fingerprint(drive) in listed
