"""Debounces an eye tracker's flickering samples into glances.

Evidence for a change builds up while samples show it, and drains while they show the opposite. A dropout
does neither, so it can delay a verdict but never reverse one.
"""

import math

import numpy as np

from lanerisk.jit.decorators import Record, inlined, kernel
from lanerisk.message import LONGEST_BLINK_S
from lanerisk.monitor.tuning import LONGEST_BLIND_GLANCE_S, LONGEST_FLICKER_S, SHORTEST_LOOK_S
from lanerisk.samples import Gaze

UNKNOWN, ROAD, EYES_CLOSED = Gaze.UNKNOWN.value, Gaze.ROAD.value, Gaze.EYES_CLOSED.value


EVIDENCE = np.dtype([("duration_s", float), ("since_s", float), ("samples", int)])

EYES = np.dtype(
    [
        ("region", int),  # UNKNOWN until the first look, and when the tracker has been lost
        ("since_s", float),  # when the eyes left the road, or returned to it
        ("delay_s", float),  # the tracker's, by which that is late
        ("seen", int),  # the latest sample that named a region
        ("counted_s", float),  # the evidence holds the time up to here
        ("lost_s", float),  # when a dropout since that sample began, or infinity
        ("off_road_s", float),  # when the samples last stopped saying `road`, or infinity
        ("road", EVIDENCE),
        ("away", EVIDENCE),  # with open eyes
        ("closed", EVIDENCE),
    ]
)


@inlined
def is_away(region: int) -> bool:
    return region > ROAD


def start_eyes(eyes: Record) -> None:
    eyes.lost_s = eyes.off_road_s = math.inf


@kernel
def note_gaze(eyes: Record, time_s: float, region: int) -> None:
    eyes.off_road_s = math.inf if region == ROAD else min(eyes.off_road_s, time_s)
    if region == eyes.seen == EYES_CLOSED and time_s - eyes.lost_s < LONGEST_FLICKER_S:
        eyes.lost_s = math.inf
    _count_time(eyes, time_s)
    if region == UNKNOWN:
        eyes.lost_s = min(eyes.lost_s, time_s)
        eyes.away.samples += is_away(eyes.seen) and eyes.seen != EYES_CLOSED
        return
    evidence = eyes.road if region == ROAD else eyes.closed if region == EYES_CLOSED else eyes.away
    if evidence.duration_s == 0 or (time_s - eyes.lost_s > LONGEST_FLICKER_S and region != eyes.region):
        evidence.duration_s, evidence.since_s, evidence.samples = 0.0, time_s, 0
    evidence.samples += 1
    if eyes.region == UNKNOWN and region != EYES_CLOSED and eyes.closed.duration_s == 0:
        eyes.region, eyes.since_s = region, time_s  # nothing speaks against it
    eyes.seen, eyes.counted_s, eyes.lost_s = region, time_s, math.inf
    _confirm(eyes, 2)


@kernel
def _count_time(eyes: Record, now_s: float) -> None:
    """The latest region holds until the next sample. Only a glance away holds through a dropout."""
    is_glance = is_away(eyes.seen) and eyes.seen != EYES_CLOSED
    until_s = now_s if is_glance else min(now_s, eyes.lost_s)
    if eyes.seen != UNKNOWN and until_s > eyes.counted_s:
        step_s, eyes.counted_s = until_s - eyes.counted_s, until_s
        _build(eyes.road, eyes.seen == ROAD, step_s, SHORTEST_LOOK_S)
        if eyes.seen != EYES_CLOSED or eyes.region == EYES_CLOSED:  # a blink does not break a glance
            _build(eyes.away, is_glance, step_s, SHORTEST_LOOK_S)
        _build(eyes.closed, eyes.seen == EYES_CLOSED, step_s, LONGEST_BLINK_S)


@inlined
def _build(evidence: Record, is_shown: bool, step_s: float, enough_s: float) -> None:
    evidence.duration_s = min(max(evidence.duration_s + (step_s if is_shown else -step_s), 0.0), enough_s)


@kernel
def _confirm(eyes: Record, least_samples: int) -> None:
    evidence = eyes.road if eyes.seen == ROAD else eyes.closed if eyes.seen == EYES_CLOSED else eyes.away
    enough_s = LONGEST_BLINK_S if eyes.seen == EYES_CLOSED else SHORTEST_LOOK_S
    is_next_region = (
        is_away(eyes.region) and is_away(eyes.seen) and EYES_CLOSED not in (eyes.region, eyes.seen)
    )
    if eyes.seen == UNKNOWN or eyes.seen == eyes.region:
        return
    if is_next_region or (evidence.duration_s >= enough_s and evidence.samples >= least_samples):
        if eyes.seen == ROAD:
            eyes.since_s = evidence.since_s
        elif not is_away(eyes.region):  # a glance can begin with a blink
            is_blink_first = eyes.closed.duration_s > 0 and eyes.closed.since_s > eyes.since_s
            eyes.since_s = min(evidence.since_s, eyes.closed.since_s if is_blink_first else math.inf)
        if eyes.seen == EYES_CLOSED:  # or one stray sample would open them again
            eyes.away.duration_s = 0.0
        elif eyes.seen == ROAD or eyes.region == EYES_CLOSED:
            eyes.closed.duration_s = 0.0
        eyes.region = eyes.seen


@kernel
def settle_gaze(eyes: Record, signal: Record, usable: bool, now_s: float) -> None:
    eyes.delay_s = signal.delay_s
    if not usable:
        eyes.lost_s = min(eyes.lost_s, signal.usable_s)
    # A tracker that has gone silent shows nothing after its last sample, unless silence means no change.
    _count_time(eyes, now_s if signal.sent_on_change else signal.arrived_s)
    _confirm(eyes, 1 if signal.sent_on_change else 2)
    if is_away(eyes.region):
        if not usable and now_s - signal.usable_s > LONGEST_BLIND_GLANCE_S:
            eyes.region = eyes.seen = UNKNOWN
    elif not usable or now_s - eyes.off_road_s > LONGEST_BLINK_S:
        eyes.region, eyes.road.duration_s = UNKNOWN, 0.0


@inlined
def eyes_off_s(eyes: Record, now_s: float) -> float:
    """NaN when it is not known."""
    if eyes.region == UNKNOWN:
        return math.nan
    return max(now_s - eyes.since_s + eyes.delay_s, 1e-3) if is_away(eyes.region) else 0.0
