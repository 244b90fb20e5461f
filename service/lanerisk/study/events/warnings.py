"""Each warning, how the driver reacted, and what the car then did."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.message import Level, Risk, Side
from lanerisk.monitor.tuning import SHORTEST_LOOK_S
from lanerisk.samples import TurnSignal
from lanerisk.study.events.crossings import Crossing, Kind

FOLLOWED_CYCLES = 5 * STEPS_PER_S
"""How long after a warning has ended its outcome is judged."""
LONGEST_BLIND_CYCLES = STEPS_PER_S
"""With the lane out of sight for longer, a crossing could have been missed."""

Outcome = Kind | Literal["stayed_in_lane", "unknown"]


class Sequel(NamedTuple):
    """What the car did in a stretch of cycles."""

    outcome: Outcome = "unknown"
    crossing: Crossing | None = None
    """The first that was under way, or began, in it."""
    least_margin_m: float | None = None


NOT_SEEN = Sequel()


@dataclass
class WarningEvent:
    """It lasts until `warning` is none again, so a caution that grows into an alert is one."""

    onset: Risk
    start: int
    stop: int
    followed_until: int
    """Before this cycle. A gap in the recording cuts it short."""
    alert_start: int | None = None
    side: Side | None = None
    """The first that it named."""
    eyes_returned_s: float | None = None
    braked_s: float | None = None
    sequel: Sequel = NOT_SEEN

    @property
    def level(self) -> Level:
        return "caution" if self.alert_start is None else "alert"

    @property
    def duration_s(self) -> float:
        return (self.stop - self.start) / STEPS_PER_S

    @property
    def lead_s(self) -> float | None:
        """From its start to the crossing. Negative if it came after."""
        return self._lead_s(self.start)

    @property
    def alert_lead_s(self) -> float | None:
        return self._lead_s(self.alert_start)

    def _lead_s(self, cycle: int | None) -> float | None:
        crossing = self.sequel.crossing
        return None if crossing is None or cycle is None else (crossing.cycles.start - cycle) / STEPS_PER_S

    def follow(self, risk: Risk, cycle: int) -> bool:
        """False once there is nothing more to see."""
        after_s, self.followed_until = (cycle - self.start) / STEPS_PER_S, cycle + 1
        if cycle == self.stop and risk.warning != "none":
            self.stop, self.side = cycle + 1, self.side or risk.warning_side
            if self.alert_start is None and risk.warning == "alert":
                self.alert_start = cycle
        if self.onset.eyes_off_s and self.eyes_returned_s is None and risk.gaze == "road":
            self.eyes_returned_s = max(after_s - SHORTEST_LOOK_S, 0.0)  # it took that long to confirm
        if self.braked_s is None and risk.braking:
            self.braked_s = after_s
        return self.followed_until < self.stop + FOLLOWED_CYCLES


class WarningLog:
    def __init__(self) -> None:
        self.warnings: list[WarningEvent] = []
        self._followed: list[WarningEvent] = []

    def add(self, risks: list[Risk], first: int) -> None:
        for cycle, risk in enumerate(risks, first):
            if risk.warning != "none" and not (self._followed and self._followed[-1].stop == cycle):
                self.warnings.append(WarningEvent(risk, cycle, cycle, cycle))
                self._followed.append(self.warnings[-1])
            if self._followed:
                self._followed = [warning for warning in self._followed if warning.follow(risk, cycle)]

    def close(self) -> None:
        self._followed = []


def find_sequel(lane: NDArray[np.void], crossings: list[Crossing], wanted: range, seen_until: int) -> Sequel:
    seen = lane[wanted.start : seen_until]
    margins_m = seen["margin_m"][np.isfinite(seen["margin_m"])]
    least_m = float(margins_m.min()) if len(margins_m) else None
    index = bisect_right(crossings, wanted.start, key=lambda crossing: crossing.cycles.stop)
    if index < len(crossings) and crossings[index].cycles.start < seen_until:
        return Sequel(crossings[index].kind, crossings[index], least_m)
    if np.isin(seen["turn_signal"], (TurnSignal.LEFT, TurnSignal.RIGHT)).any():
        return Sequel("signalled", None, least_m)
    is_seen = seen_until == wanted.stop and np.count_nonzero(~seen["is_seen"]) <= LONGEST_BLIND_CYCLES
    return Sequel("stayed_in_lane" if is_seen else "unknown", None, least_m)
