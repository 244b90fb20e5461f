"""The riskiest moments of a drive: its events, ranked by what happened."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S
from lanerisk.samples import Gaze
from lanerisk.study.events.account import Account
from lanerisk.study.events.crossings import Crossing
from lanerisk.study.events.glances import Glance
from lanerisk.study.events.warnings import FOLLOWED_CYCLES, Sequel, WarningEvent, find_sequel
from lanerisk.study.lane_keeping import DISTRACTED_S, DISTRACTION_WINDOW_S
from lanerisk.study.report.trace import Trace

MOST_MOMENTS = 6
LEAST_PEAK = 0.1
"""Lesser peaks are left out, unless the drive has no other moment."""
BEFORE_CYCLES, AFTER_CYCLES = 4 * STEPS_PER_S, 6 * STEPS_PER_S
WINDOW_CYCLES = DISTRACTION_WINDOW_S * STEPS_PER_S


class Moment(NamedTuple):
    """A crossing; or a warning with none after it; or a peak of the risk that is near neither."""

    cycle: int
    """Where it began. Every other field is of this instant, or counts from it."""
    sequel: Sequel
    warnings: list[WarningEvent]
    risk: float
    """The highest in the DISTRACTION_WINDOW_S up to it; 0 without a forecast."""
    away_s: float
    unseen_s: float
    """Of the same window, the time with eyes off the road and with gaze not known."""


class Card(NamedTuple):
    moment: Moment
    shown: range
    forecast_at: int | None
    glance: Glance | None
    """The longest that reaches into the window."""
    is_estimate_over: bool
    """The filtered state, which the chart shows, can pass a marking where the camera saw no crossing."""


def riskiest_moments(trace: Trace, account: Account) -> list[Card]:
    moments = sorted(_events(trace, account), key=_gravity, reverse=True)[:MOST_MOMENTS]
    chance = np.nan_to_num(trace.cycles["p_departure"], nan=-1)
    taken = [crossing.cycles for crossing in account.crossings]
    for cycles in taken + [range(warning.start, warning.stop) for warning in account.warnings]:
        chance[max(cycles.start - AFTER_CYCLES, 0) : cycles.stop + FOLLOWED_CYCLES] = -1
    while len(moments) < MOST_MOMENTS and chance.max() >= (LEAST_PEAK if moments else 0):
        peak = int(chance.argmax())
        wanted = range(peak, peak + FOLLOWED_CYCLES)
        sequel = find_sequel(account.lane, [], wanted, min(wanted.stop, _unbroken(trace, peak).stop))
        moments.append(_moment(trace, peak, sequel, []))
        chance[max(peak - 2 * AFTER_CYCLES, 0) : peak + 2 * AFTER_CYCLES] = -1
    return [_card(trace, account, moment) for moment in moments]


def _events(trace: Trace, account: Account) -> Iterator[Moment]:
    for crossing in account.crossings:
        warnings = account.warnings_of(crossing)
        moment = _moment(trace, crossing.cycles.start, Sequel(crossing.kind, crossing), warnings)
        if warnings or crossing.kind == "departed" or (moment.risk and crossing.kind != "signalled"):
            yield moment
    for warning in account.warnings:
        if warning.sequel.crossing is None and warning.onset.warning_cause != "gaze_lost":
            yield _moment(trace, warning.start, warning.sequel, [warning])


def _gravity(moment: Moment) -> tuple[bool, bool, bool, float]:
    """Departures first; then how far, times how long, times how distracted."""
    crossing = moment.sequel.crossing
    is_unmeant = crossing is not None and _is_unmeant(crossing, moment.away_s)
    has_alert = any(warning.level == "alert" for warning in moment.warnings)
    size = crossing.depth_m * crossing.duration_s if crossing else moment.risk + LEAST_PEAK
    return is_unmeant, has_alert and not is_unmeant, crossing is not None, size * (1 + moment.away_s)


def _is_unmeant(crossing: Crossing, away_s: float) -> bool:
    return crossing.kind == "departed" or (crossing.kind != "signalled" and away_s >= DISTRACTED_S)


def _moment(trace: Trace, cycle: int, sequel: Sequel, warnings: list[WarningEvent]) -> Moment:
    window = trace.cycles[max(cycle + 1 - WINDOW_CYCLES, 0) : cycle + 1]
    away, seen = (int(np.count_nonzero(window["gaze"] > region)) for region in (Gaze.ROAD, Gaze.UNKNOWN))
    risk = float(np.nan_to_num(window["p_departure"]).max())
    return Moment(cycle, sequel, warnings, risk, away * STEP_S, (WINDOW_CYCLES - seen) / STEPS_PER_S)


def _card(trace: Trace, account: Account, moment: Moment) -> Card:
    cycle, unbroken = moment.cycle, _unbroken(trace, moment.cycle)
    after = max(AFTER_CYCLES, round(max(trace.path_times_s, default=0) * STEPS_PER_S))
    shown = range(max(cycle - BEFORE_CYCLES, unbroken.start), min(cycle + after, unbroken.stop))
    asked = cycle - STEPS_PER_S if moment.sequel.crossing else cycle
    has_forecast = asked in shown and np.isfinite(trace.cycles["p_departure"][asked])
    glances = (g for g in account.glances if g.cycles.start <= cycle < g.cycles.stop + WINDOW_CYCLES - 1)
    later = trace.cycles[cycle : shown.stop]
    return Card(
        moment,
        shown,
        asked if has_forecast else None,
        max(glances, key=lambda glance: glance.duration_s, default=None),
        bool(np.any(2 * abs(later["offset_m"]) > later["lane_width_m"] - trace.car_width_m)),
    )


def _unbroken(trace: Trace, cycle: int) -> range:
    breaks = trace.breaks()
    return range(
        breaks[breaks <= cycle].max(initial=0), breaks[breaks > cycle].min(initial=len(trace.cycles))
    )
