"""The riskiest moments of a drive, each with the forecast that saw it coming."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S
from lanerisk.message import Level, Side
from lanerisk.samples import Gaze
from lanerisk.study.fleet.warning_outcomes import LONGEST_BLIND_S
from lanerisk.study.report.trace import LEVELS, Trace

MOST_MOMENTS = 6
LEAST_PEAK = 0.1
"""Lesser peaks are left out, unless the drive has no other."""
APART_CYCLES = 5 * STEPS_PER_S
LONGEST_RISE_CYCLES = 3 * STEPS_PER_S
BEFORE_CYCLES = 4 * STEPS_PER_S
LEAST_AFTER_CYCLES = 6 * STEPS_PER_S


class Moment(NamedTuple):
    cycle: int
    """Where the risk reached half its peak. At the peak the car is often over the marking already."""
    shown: range
    peak: float
    side: Side
    warning: Level
    gaze: str
    glance_s: float
    """The longest glance before the peak, and `gaze` is where it went."""
    least_margin_m: float
    crossed_s: float | None
    is_signalled: bool
    is_seen_throughout: bool


def riskiest_moments(trace: Trace) -> list[Moment]:
    chance = np.nan_to_num(trace.cycles["p_departure"], nan=-1)
    # Among peaks that read the same, such as certainties, the one that lasts longer comes first.
    lasting = np.convolve(chance.clip(0), np.ones(APART_CYCLES) / APART_CYCLES)[APART_CYCLES - 1 :]
    rank = np.where(chance < 0, -1, chance.round(2) + lasting / 200)
    moments: list[Moment] = []
    while len(moments) < MOST_MOMENTS and rank.max() >= (LEAST_PEAK if moments else 0):
        peak = int(rank.argmax())
        is_high = chance >= chance[peak] / 2
        episode = _stretch(peak, np.flatnonzero(~is_high), len(chance))
        peak = episode.start + int(chance[episode].round(2).argmax())  # the first of equals
        unbroken = _stretch(peak, trace.breaks(), len(chance))
        rise = max(peak - LONGEST_RISE_CYCLES, unbroken.start)
        moments.append(_describe(trace, rise + int(is_high[rise:].argmax()), peak, unbroken))
        taken = slice(max(episode.start - APART_CYCLES, 0), episode.stop + APART_CYCLES)
        rank[taken] = chance[taken] = -1
    return moments


def _stretch(cycle: int, limits: NDArray[np.intp], end: int) -> slice:
    """From the last limit up to the cycle, to the first one after it."""
    return slice(int(limits[limits <= cycle].max(initial=0)), int(limits[limits > cycle].min(initial=end)))


def _glance_s(cycles: NDArray[np.void]) -> float:
    """The length of the glance that is under way in the first cycle; as far as seen, if its end was not."""
    if not cycles[0]["eyes_off_s"] > 0:
        return 0.0
    away = int(np.append(cycles["eyes_off_s"] > 0, False).argmin())
    return float(cycles["ended_glance_s"][away : away + 1].sum() or cycles[away - 1]["eyes_off_s"])


def _describe(trace: Trace, cycle: int, peak: int, unbroken: slice) -> Moment:
    after_cycles = max(LEAST_AFTER_CYCLES, round(trace.path_times_s[-1] * STEPS_PER_S))
    shown = range(max(cycle - BEFORE_CYCLES, unbroken.start), min(cycle + after_cycles, unbroken.stop))
    before, after = trace.cycles[shown.start : peak + 1], trace.cycles[cycle : shown.stop]
    at_peak, glance = trace.cycles[peak], shown.start + np.nan_to_num(before["eyes_off_s"], nan=-1).argmax()
    margins_m = (after["lane_width_m"] - trace.car_width_m) / 2 - abs(after["offset_m"])
    return Moment(
        cycle=cycle,
        shown=shown,
        peak=float(at_peak["p_departure"]),
        side="left" if at_peak["p_left"] > at_peak["p_departure"] / 2 else "right",
        warning=LEVELS[after["warning"][: peak - cycle + STEPS_PER_S].max()],
        gaze=Gaze(trace.cycles[glance]["gaze"]).name.lower(),
        glance_s=_glance_s(trace.cycles[glance : unbroken.stop]),
        least_margin_m=float(np.nanmin(margins_m)),
        crossed_s=float((margins_m < 0).argmax() * STEP_S) if (margins_m < 0).any() else None,
        is_signalled=bool(after["signalled"].any()),
        is_seen_throughout=(after_cycles - np.isfinite(margins_m).sum()) * STEP_S <= LONGEST_BLIND_S,
    )
