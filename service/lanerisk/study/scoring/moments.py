"""Replays drives, and keeps what the service and each rival rule said at every moment of lane keeping."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.message import Risk
from lanerisk.monitor.monitor import Monitor
from lanerisk.playback.sample_clock import replay
from lanerisk.samples import Gaze
from lanerisk.study.drives import Drive
from lanerisk.study.lane_keeping import DISTRACTED_S, DISTRACTION_WINDOW_S, find_departures
from lanerisk.study.scoring.rivals import Rivals

_FIELDS = "p_departure", "lane_width_m", "offset_m", "eyes_off_s"
FEATURES = "p_departure", "crossing_s", "margin_m", "eyes_off_s", "attend_drained"


class Moments(NamedTuple):
    """Each field has a row for each moment."""

    drive: Integers
    cycle: Integers
    departure_cycle: Integers
    """-1 unless the car leaves its lane within the horizon."""
    is_distracted: Mask
    features: Floats
    levels: Integers
    """[moment, setting]"""


class MomentCollector:
    """Listens to one drive's replay."""

    def __init__(self, drive: Drive, rivals: Rivals) -> None:
        self._drive, self._rivals = drive, rivals
        self._fields: list[Floats] = []

    def listen(self, monitor: Monitor) -> Iterator[list[Risk]]:
        for risks in replay([self._drive.samples], monitor):
            self._fields.append(np.array([[*map(attrgetter(name), risks)] for name in _FIELDS], float))
            self._rivals.hear(risks)
            yield risks

    def moments(self, number: int, horizon_s: float) -> Moments:
        keeping = self._drive.keeping
        steps, departure = find_departures(keeping, horizon_s)
        away = np.r_[0, np.cumsum(keeping.gaze > Gaze.ROAD)]
        away_steps = away[departure] - away[np.maximum(departure - DISTRACTION_WINDOW_S * STEPS_PER_S, 0)]
        p, width_m, offset_m, eyes_off_s = np.hstack(self._fields)
        margin_m = (width_m - self._drive.vehicle.width_m) / 2 - np.abs(offset_m)
        crossing_s = 1 / self._rivals.urgency("line_crossing").clip(1e-9)
        features = p, crossing_s, margin_m, np.nan_to_num(eyes_off_s), self._rivals.urgency("attend")
        return Moments(
            np.full(len(steps), number),
            steps,
            departure,
            (departure >= 0) & (away_steps >= DISTRACTED_S * STEPS_PER_S),
            np.column_stack(features)[steps],
            self._rivals.levels()[steps],
        )
