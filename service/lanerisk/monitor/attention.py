"""Follows the driver's gaze mode from one glance to the next."""

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.gaze_hmm import MOST_MODES, NO_REGION, REGIONS, Dwell, GazeHmm, weigh_dwell
from lanerisk.driver.policy import Policy
from lanerisk.jit.decorators import Record, inlined, kernel
from lanerisk.monitor.gaze_debounce import UNKNOWN, is_away
from lanerisk.samples import GAZE_NAMES

REGION_OF = tuple(REGIONS.index(name) if name in REGIONS else NO_REGION for name in GAZE_NAMES)

ATTENTION = np.dtype(
    [
        ("chances", float, MOST_MODES),
        ("before", float, MOST_MODES),  # the chances when the present look or glance began
        ("region", int),
        ("since_s", float),
    ]
)


@kernel
def follow_gaze(
    attention: Record, eyes: Record, gaze_hmm: GazeHmm, policy: Policy, speed_mps: float, now_s: float
) -> None:
    if attention.region == UNKNOWN or eyes.region == UNKNOWN:
        for mode, share in enumerate(gaze_hmm.shares):
            attention.before[mode] = attention.chances[mode] = share
    elif is_away(eyes.region) != is_away(attention.region):
        dwell = _dwell(attention, eyes.since_s)
        weigh_dwell(attention.before, attention.before, gaze_hmm, policy, speed_mps, dwell, True)
    attention.region, attention.since_s = eyes.region, eyes.since_s
    if eyes.region != UNKNOWN:
        dwell = _dwell(attention, now_s)
        weigh_dwell(attention.chances, attention.before, gaze_hmm, policy, speed_mps, dwell, False)


@inlined
def _dwell(attention: Record, until_s: float) -> Dwell:
    steps = max(round((until_s - attention.since_s) * STEPS_PER_S), 1)
    return Dwell(is_away(attention.region), steps, REGION_OF[attention.region])
