"""Follows the driver's gaze mode from one glance to the next."""

import numpy as np

from lanerisk.model.compiled import Record, inlined, kernel
from lanerisk.model.dynamics import STEPS_PER_S
from lanerisk.model.modes import MOST_MODES, NO_REGION, REGIONS, Habits, weigh_spell
from lanerisk.model.policy import Policy
from lanerisk.monitor.gaze import UNKNOWN, is_away
from lanerisk.samples import Gaze

_NAMES = [region.name.lower() for region in Gaze]
REGION_OF = tuple(REGIONS.index(name) if name in REGIONS else NO_REGION for name in _NAMES)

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
    attention: Record, eyes: Record, habits: Habits, policy: Policy, speed_mps: float, now_s: float
) -> None:
    if attention.region == UNKNOWN or eyes.region == UNKNOWN:
        for mode, share in enumerate(habits.shares):
            attention.before[mode] = attention.chances[mode] = share
    elif is_away(eyes.region) != is_away(attention.region):
        spell = _spell(attention, eyes.since_s)
        weigh_spell(attention.before, attention.before, habits, policy, speed_mps, spell, True)
    attention.region, attention.since_s = eyes.region, eyes.since_s
    if eyes.region != UNKNOWN:
        spell = _spell(attention, now_s)
        weigh_spell(attention.chances, attention.before, habits, policy, speed_mps, spell, False)


@inlined
def _spell(attention: Record, until_s: float) -> tuple[bool, int, int]:
    steps = max(round((until_s - attention.since_s) * STEPS_PER_S), 1)
    return is_away(attention.region), steps, REGION_OF[attention.region]
