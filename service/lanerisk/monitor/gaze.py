"""Turns an eye tracker's flickering samples into glances."""

import math

import numpy as np

from lanerisk.model.compiled import Record, inlined, kernel
from lanerisk.samples import Gaze

UNKNOWN, ROAD, EYES_CLOSED = Gaze.UNKNOWN.value, Gaze.ROAD.value, Gaze.EYES_CLOSED.value

SHORTEST_LOOK_S = 0.099
"""A look at the road, or away from it, takes this long and two samples."""
LONGEST_BLINK_S = 0.35
LONGEST_BLIND_GLANCE_S = 10.0
"""Looking down is a common way to lose the tracker, so a glance goes on without it for this long."""

EYES = np.dtype(
    [
        ("region", int),  # UNKNOWN until the first sample, and when the tracker has been lost for long
        ("since_s", float),  # when the eyes left the road, or returned to it
        ("seen", int),  # the latest sample's region, and since when it has been on that side
        ("seen_since_s", float),
        ("seen_samples", int),
        ("closed_since_s", float),
    ]
)


@inlined
def is_away(region: int) -> bool:
    return region > ROAD


@kernel
def note_gaze(eyes: Record, time_s: float, region: int) -> None:
    if region == UNKNOWN:
        if eyes.seen in (ROAD, EYES_CLOSED) and eyes.region != UNKNOWN:
            eyes.seen = eyes.region  # too little to call a look back, or more than a blink
        eyes.seen_samples += 1
        return
    if region == EYES_CLOSED and eyes.seen != EYES_CLOSED:
        eyes.closed_since_s = time_s
    if eyes.seen == UNKNOWN or is_away(region) != is_away(eyes.seen):
        eyes.seen_since_s, eyes.seen_samples = time_s, 0
    eyes.seen, eyes.seen_samples = region, eyes.seen_samples + 1
    if eyes.region == UNKNOWN and region != EYES_CLOSED:
        eyes.region, eyes.since_s = region, time_s
    _confirm(eyes, time_s, 2)


@kernel
def _confirm(eyes: Record, now_s: float, least_samples: int) -> None:
    if eyes.seen == EYES_CLOSED and now_s - eyes.closed_since_s < LONGEST_BLINK_S:
        return
    if eyes.region != UNKNOWN and is_away(eyes.seen) == is_away(eyes.region):
        eyes.region = eyes.seen
    elif eyes.seen_samples >= least_samples and now_s - eyes.seen_since_s >= SHORTEST_LOOK_S:
        eyes.region, eyes.since_s = eyes.seen, eyes.seen_since_s


@kernel
def settle_gaze(eyes: Record, signal: Record, usable: bool, now_s: float) -> None:
    _confirm(eyes, now_s, 1 if signal.sent_on_change else 2)
    lost_s = now_s - signal.usable_s
    if not usable and (not is_away(eyes.region) or lost_s > LONGEST_BLIND_GLANCE_S):
        eyes.region = eyes.seen = UNKNOWN


@inlined
def eyes_off_s(eyes: Record, now_s: float) -> float:
    """NaN when it is not known."""
    if eyes.region == UNKNOWN:
        return math.nan
    return now_s - eyes.since_s if is_away(eyes.region) else 0.0
