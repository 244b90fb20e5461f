"""Each time that the car crossed a marking, judged as `evaluate` does: by the camera, with hindsight."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.message import Side
from lanerisk.samples import Quantity, TurnSignal
from lanerisk.study.events.glances import lost_gaze
from lanerisk.study.lane_keeping import (
    AFTER_MANOEUVRE_S,
    DEPARTURE_CYCLES,
    find_departures,
    find_lane_keeping,
    runs,
)
from lanerisk.study.signals import Signals

Kind = Literal["departed", "signalled", "changed_lane", "crossed"]
"""A departure; a crossing after a turn signal to its side; a lane change without one; any other."""

SHORTEST_RETURN_CYCLES = STEPS_PER_S
"""Crossings this close are one, as when the camera moves on to the next lane's markings."""

LANE = np.dtype(
    [
        ("margin_m", np.float32),  # LaneKeeping.lasting_margin_m
        ("is_seen", bool),
        ("is_left", bool),
        ("is_keeping", bool),
        ("departs", bool),
        ("changes_lane", bool),
        ("is_gaze_lost", bool),
        ("turn_signal", np.int8),
        ("steering_rad", np.float32),
    ]
)


class Crossing(NamedTuple):
    cycles: range
    side: Side
    """Where it began."""
    kind: Kind
    depth_m: float
    """How far past the marking the car's side stayed for DEPARTURE_S."""
    lane_changes: int
    """With any, the camera moved on to other markings, and the depth is at least as great. Two lead back."""
    has_begun: bool
    """False if the car was already over the marking when the camera first saw it."""
    has_ended: bool
    """False if the camera lost the lane, or the recording ended, before the car was back in a lane."""

    @property
    def duration_s(self) -> float:
        return len(self.cycles) / STEPS_PER_S


def unseen_lane(cycles: int) -> NDArray[np.void]:
    lane = np.zeros(cycles, LANE)
    lane["margin_m"] = lane["steering_rad"] = np.nan
    return lane


def lane_of(signals: Signals, horizon_s: float) -> NDArray[np.void]:
    """A LANE for each of the stretch's cycles."""
    lane, keeping = unseen_lane(len(signals.cycles)), find_lane_keeping(signals)
    _, departures = find_departures(keeping, horizon_s)
    lane["departs"][departures[departures >= 0]] = True
    lane["margin_m"], lane["is_left"] = keeping.lasting_margin_m, keeping.is_left_nearer
    lane["is_seen"], lane["changes_lane"] = np.isfinite(keeping.margin_m), keeping.changes_lane
    lane["is_keeping"], lane["steering_rad"] = keeping.is_keeping, signals.resampled(Quantity.STEERING_RAD)
    lane["is_gaze_lost"] = lost_gaze(signals)
    lane["turn_signal"] = np.nan_to_num(signals.resampled(Quantity.TURN_SIGNAL))
    return lane


def find_crossings(lane: NDArray[np.void]) -> list[Crossing]:
    spans: list[range] = []
    for run in runs(lane["margin_m"] < 0):
        goes_on = spans and run.start - spans[-1].stop < SHORTEST_RETURN_CYCLES
        start = spans.pop().start if goes_on and not lane["departs"][run.start] else run.start
        spans.append(range(start, min(run.stop + DEPARTURE_CYCLES - 1, len(lane))))
    return [_crossing(lane, span) for span in spans]


def _crossing(lane: NDArray[np.void], cycles: range) -> Crossing:
    start, stop = cycles.start, cycles.stop
    side: Side = "left" if lane["is_left"][start] else "right"
    signals = lane["turn_signal"][max(start - AFTER_MANOEUVRE_S * STEPS_PER_S, 0) : start + 1]
    reach = SHORTEST_RETURN_CYCLES // 2
    lane_changes = int(lane["changes_lane"][max(start - reach, 0) : stop + reach].sum())
    kind: Kind = "crossed"
    if lane["departs"][start]:
        kind = "departed"
    elif TurnSignal[side.upper()] in signals:
        kind = "signalled"
    elif lane_changes % 2:
        kind = "changed_lane"
    depth_m = -float(np.nanmin(lane["margin_m"][start:stop]))
    has_begun = bool(start and lane["is_seen"][start - 1])
    has_ended = bool(lane["margin_m"][stop - DEPARTURE_CYCLES + 1] >= 0)
    return Crossing(cycles, side, kind, depth_m, lane_changes, has_begun, has_ended)
