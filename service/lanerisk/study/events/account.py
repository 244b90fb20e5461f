"""Listens to a replay's samples and Risks, and then tells its events.

A cycle is an index into the replay's rows, so it leaves out the recording's long gaps.
"""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S
from lanerisk.message import Risk
from lanerisk.playback.sample_clock import clock_blocks, stretches
from lanerisk.samples import Quantity, Samples
from lanerisk.study.events.crossings import Crossing, find_crossings, lane_of, unseen_lane
from lanerisk.study.events.glances import Glance, GlanceLog
from lanerisk.study.events.warnings import FOLLOWED_CYCLES, WarningEvent, WarningLog, find_sequel
from lanerisk.study.signals import Signals
from lanerisk.vehicle import Vehicle

SHORTEST_GAP_S = 2.0

_KEPT_SAMPLE = np.dtype([("time_s", np.float64), ("quantity", np.int8), ("value", np.float64)])
_IS_KEPT = np.isin(
    list(Quantity),
    (Quantity.HEADING_RAD, Quantity.CURVATURE_1PM, Quantity.BRAKING),
    invert=True,
)


class Gap(NamedTuple):
    cycle: int
    length_s: float
    """Negative where the clock was set back."""


class Account(NamedTuple):
    """Each list is in the order of time."""

    crossings: list[Crossing]
    warnings: list[WarningEvent]
    glances: list[Glance]
    gaps: list[Gap]
    lane: NDArray[np.void]
    """A crossings.LANE for each cycle."""

    @property
    def departures(self) -> list[Crossing]:
        return [crossing for crossing in self.crossings if crossing.kind == "departed"]

    def warnings_of(self, crossing: Crossing) -> list[WarningEvent]:
        """Those that it followed, and any other that was on during it."""
        cycles = crossing.cycles
        first = bisect_right(self.warnings, cycles.start - FOLLOWED_CYCLES, key=attrgetter("stop"))
        near = self.warnings[first : bisect_left(self.warnings, cycles.stop, key=attrgetter("start"))]
        return [one for one in near if one.sequel.crossing is crossing or one.stop > cycles.start]


class _Piece(NamedTuple):
    """Rows with no cycle missing between them."""

    start: int
    clock_cycle: int


class EventLog:
    def __init__(self, vehicle: Vehicle, horizon_s: float) -> None:
        self.cycles = 0
        self._vehicle, self._horizon_s = vehicle, horizon_s
        self._samples = bytearray()  # grows in place, where joining batches would double the memory
        self._pieces: list[_Piece] = []
        self._glances, self._warnings = GlanceLog(), WarningLog()

    def add_samples(self, samples: Samples) -> None:
        # The first and last of each second stay too, so that the clock jumps where it did for the replay.
        is_new_second = np.diff(np.floor(samples["time_s"]), prepend=np.nan, append=np.nan) != 0
        is_kept = _IS_KEPT[samples["quantity"]] | is_new_second[:-1] | is_new_second[1:]
        self._samples += samples[is_kept].astype(_KEPT_SAMPLE).tobytes()

    def add_risks(self, risks: list[Risk]) -> None:
        """A batch, as a replay gives it: with no cycle missing."""
        if not risks:
            return
        piece = _Piece(self.cycles, round(risks[0].time_s * STEPS_PER_S))
        if not self._pieces or _skipped(self._pieces[-1], piece):
            self._glances.close(self.cycles)
            self._warnings.close()
            self._pieces.append(piece)
        self._glances.add(risks, self.cycles)
        self._warnings.add(risks, self.cycles)
        self.cycles += len(risks)

    def account(self) -> Account:
        self._glances.close(self.cycles)
        lane, gaps = self._lane_and_gaps()
        crossings = find_crossings(lane)
        for warning in self._warnings.warnings:
            wanted = range(warning.start, warning.stop + FOLLOWED_CYCLES)
            warning.sequel = find_sequel(lane, crossings, wanted, warning.followed_until)
        return Account(
            crossings,
            self._warnings.warnings,
            self._glances.glances(lane["is_gaze_lost"]),
            sorted(gaps),
            lane,
        )

    def _lane_and_gaps(self) -> tuple[NDArray[np.void], list[Gap]]:
        """Pieces and stretches are matched in order, since a clock that is set back repeats its times."""
        lane, gaps = unseen_lane(self.cycles), []
        kept = np.frombuffer(self._samples, _KEPT_SAMPLE)
        ahead = (Signals(self._vehicle, samples) for samples in stretches(kept))
        signals = next(ahead, None)
        judged: tuple[Signals, NDArray[np.void]] | None = None
        stops = [piece.start for piece in self._pieces[1:]] + [self.cycles]
        for index, (piece, stop) in enumerate(zip(self._pieces, stops, strict=False)):
            skipped_s = STEP_S * _skipped(self._pieces[index - 1], piece) if index else 0.0
            before = signals
            signals = next(ahead, None) if skipped_s < 0 else signals
            while signals and not (len(signals.cycles) and piece.clock_cycle <= signals.cycles[-1]):
                signals = next(ahead, None)
            if index and before and signals and signals is not before:
                skipped_s = float(signals.samples["time_s"][0] - before.samples["time_s"].max())
            gaps += [Gap(piece.start, skipped_s)] if index else []
            if signals is None:
                continue
            offset = piece.start - piece.clock_cycle
            rows = signals.cycles + offset
            is_in_piece = (piece.start <= rows) & (rows < stop)
            if len(rows) >= STEPS_PER_S:
                if not judged or judged[0] is not signals:
                    judged = signals, lane_of(signals, self._horizon_s)
                    gaps += [gap for gap in _silences(signals, offset) if piece.start <= gap.cycle < stop]
                lane[rows[is_in_piece]] = judged[1][is_in_piece]
        return lane, gaps


def _skipped(earlier: _Piece, later: _Piece) -> int:
    return (later.clock_cycle - earlier.clock_cycle) - (later.start - earlier.start)


def _silences(signals: Signals, offset: int) -> list[Gap]:
    """Gaps that are short enough for the replay to run through them."""
    return [
        Gap(round(clock_s[index] * STEPS_PER_S) + offset, float(steps_s[index]))
        for clock_s, steps_s in clock_blocks(signals.samples["time_s"])
        for index in np.flatnonzero(steps_s > SHORTEST_GAP_S)
    ]
