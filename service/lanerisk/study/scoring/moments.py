"""Replays drives, and keeps what the service and each rival rule said at every moment of lane keeping."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.message import Risk
from lanerisk.monitor.monitor import Monitor
from lanerisk.playback.sample_clock import replay
from lanerisk.samples import Gaze
from lanerisk.study.drives import Drive
from lanerisk.study.lane_keeping import DISTRACTED_S, DISTRACTION_WINDOW_S, find_departures
from lanerisk.warning.departure_rules import LineCrossing, Rule, SpeedBand, time_to_crossing_s
from lanerisk.warning.gaze_rules import AttenD, DownwardGlance, EuroNcap
from lanerisk.warning.own_policy import OWN, OwnPolicy, WarningPolicy
from lanerisk.warning.policy import Warner, WarningConfig, new_rule
from lanerisk.warning.tuning import LONGEST_GLANCE_S

OURS = "lanerisk"
LEVELS = {"none": 0, "caution": 1, "alert": 2}
FEATURES = "p_departure", "crossing_s", "margin_m", "eyes_off_s", "attend_drained"


class Setting(NamedTuple):
    rule: str
    threshold: float
    is_default: bool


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


_RIVALS: dict[str, tuple[Callable[[float], Rule], float, tuple[float, ...]]] = {
    "line_crossing": (LineCrossing, 1.0, (0.5, 1.5, 2, 2.5, 3, 4, 6)),
    "attend": (AttenD, 2.0, (0.5, 1, 1.5, 3)),
    "eyes_off": (DownwardGlance, LONGEST_GLANCE_S, (0.5, 1, 1.5, 2, 2.5)),
    "euro_ncap": (EuroNcap, 1.0, (0.2, 0.35, 0.5, 0.75)),
}
"""Each rule, its usual threshold, and others for its trade-off curve."""
_OUR_THRESHOLDS = 0.01, 0.02, 0.04, 0.06, 0.08, 0.12, 0.2, 0.3, 0.45


def new_warners(config: WarningConfig, own: WarningPolicy | None = None) -> dict[Setting, Warner | OwnPolicy]:
    """Rivals get the same filtered state, hysteresis, hold and cool-down."""
    ours = msgspec.structs.replace(config, rule=OURS)
    warners: dict[Setting, Warner | OwnPolicy] = {
        Setting(OURS, ours.caution_p, True): Warner(ours, new_rule(ours))
    }
    if own is not None:
        warners[Setting(OWN, np.nan, True)] = OwnPolicy(own)
    for p in sorted({*_OUR_THRESHOLDS} - {ours.caution_p}):
        other = msgspec.structs.replace(ours, caution_p=p, alert_p=p)
        warners[Setting(OURS, p, False)] = Warner(other, new_rule(other))
    for name, (rule, usual, others) in _RIVALS.items():
        for threshold in usual, *others:
            rival = msgspec.structs.replace(config, rule=name)
            warners[Setting(name, threshold, threshold == usual)] = Warner(rival, rule(threshold))
    return warners


class MomentCollector:
    """Listens to one drive's replay."""

    def __init__(self, drive: Drive, warners: Collection[Warner | OwnPolicy]) -> None:
        self._drive, self._warners, self._attend = drive, warners, AttenD()
        self._features: list[Floats] = []
        self._levels: list[Integers] = []

    def listen(self, monitor: Monitor) -> Iterator[list[Risk]]:
        for risks in replay([self._drive.samples], monitor):
            self._features.append(np.array([self._describe(risk) for risk in risks], float))
            levels = [[LEVELS[warner.decide(risk).level] for risk in risks] for warner in self._warners]
            self._levels.append(np.array(levels, np.int8).T)
            yield risks

    def moments(self, number: int, horizon_s: float) -> Moments:
        keeping = self._drive.keeping
        steps, departure = find_departures(keeping, horizon_s)
        away = np.r_[0, np.cumsum(keeping.gaze > Gaze.ROAD)]
        away_steps = away[departure] - away[np.maximum(departure - DISTRACTION_WINDOW_S * STEPS_PER_S, 0)]
        return Moments(
            np.full(len(steps), number),
            steps,
            departure,
            (departure >= 0) & (away_steps >= DISTRACTED_S * STEPS_PER_S),
            np.concatenate(self._features)[steps],
            np.concatenate(self._levels)[steps],
        )

    def _describe(self, risk: Risk) -> tuple[float | None, ...]:
        margin_m = ((risk.lane_width_m or np.nan) - risk.car_width_m) / 2 - abs(risk.offset_m or 0)
        drained = self._attend.judge(risk, SpeedBand.FAST).alert
        return risk.p_departure, time_to_crossing_s(risk), margin_m, risk.eyes_off_s or 0, drained
