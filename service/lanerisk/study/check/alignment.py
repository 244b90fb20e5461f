"""Whether each mapped file is on the car's clock, by what both hold."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lanerisk.inputs.mapped.files import MappedFile
from lanerisk.inputs.profile.column_profile import ColumnProfile
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.values import Marker
from lanerisk.inputs.recording import Recording
from lanerisk.playback.joining import read_drive, sort_recordings
from lanerisk.samples import SAMPLE
from lanerisk.study.check.clock_offset import Shift, shift_by_markers, shift_by_signal

TOLERANCE_S = 0.06
"""A cycle and a half."""


class Alignment(NamedTuple):
    path: Path
    profile: ColumnProfile
    shift: Shift | None
    span_s: float

    @property
    def is_off(self) -> bool:
        if not (shift := self.shift):
            return False
        worst_s = max(abs(shift.offset_s), abs(shift.offset_s + shift.drift * self.span_s))
        return worst_s > max(TOLERANCE_S, 3 * shift.error_s)

    def settings(self) -> dict[str, str]:
        """The keys under [time] that put it on the car's clock."""
        time, shift = self.profile.time, self.shift or Shift(0, 0, 0, "")
        drift = {"drift_ppm": f"{time.drift_ppm + 1e6 * shift.drift:.0f}"} if shift.drift else {}
        return {"offset_s": f"{round(time.offset_s + shift.offset_s, 3) + 0:.3f}", **drift}

    def finding(self) -> str:
        if not (shift := self.shift):
            return (
                f"The clock of {self.path} could not be tested: no signal or marker that the car's files "
                "also hold tells the offset. Map one, with clock_only = true if it serves nothing else."
            )
        if not self.is_off:
            return f"By {shift.basis}, {self.path} is on the car's clock."
        side = "behind" if shift.offset_s > 0 else "ahead of"
        drift = f", and {'loses' if shift.drift > 0 else 'gains'} {3600 * abs(shift.drift):.2f} s an hour"
        clock = f"{abs(shift.offset_s):,.3f} s {side} the car's{drift * bool(shift.drift)}"
        return f"by {shift.basis}, the clock of {self.path} starts {clock}"


def align(paths: Sequence[Path], profile: Profile, bus: str | None) -> Iterator[Alignment]:
    """The car's clock is that of the logs and signal tables, or else that of the first mapped profile."""
    found = sort_recordings([*map(Recording, paths)], profile)
    groups = [files for files in found.mapped if files]
    theirs, car = [one.path for one in (*found.signal_tables, *found.logs)], replace(profile, mapped=[])
    if groups and not theirs:
        first = groups.pop(0)
        theirs, car = (
            [file.recording.path for file in first],
            replace(car, mapped=[first[0].column_map.profile]),
        )
    for files in groups:
        if not any(file.recording.path in theirs for file in files):
            with quietly():
                alignment = _align(files, theirs, car, bus)
            yield alignment


@contextmanager
def quietly() -> Iterator[None]:
    """For a reading whose remarks another will make."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)


def _align(files: list[MappedFile], paths: list[Path], car: Profile, bus: str | None) -> Alignment:
    own_markers: list[Marker] = []
    markers: list[Marker] = []
    file, none = files[0], np.empty(0, SAMPLE)
    own = np.concatenate([none, *file.read(Recording(file.recording.path), own_markers.append)])
    quantities = [*file.column_map.rules]
    batches = read_drive(paths, car, bus, None, markers.append, as_written=True)
    other = np.concatenate([none, *(batch[np.isin(batch["quantity"], quantities)] for batch in batches)])
    times_s = [*own["time_s"][:1], *own["time_s"][-1:], *(marker.time_s for marker in own_markers)] or [0.0]
    shifts = [shift_by_signal(quantity, own, other, min(times_s)) for quantity in quantities]
    found = filter(None, [*shifts, shift_by_markers(own_markers, markers, min(times_s))])
    best = min(found, key=lambda shift: shift.error_s, default=None)
    return Alignment(file.recording.path, file.column_map.profile, best, float(np.ptp(times_s)))
