"""Infers the gaze mode from how long looks and glances last, and where the glances go.

It is a hidden Markov model (HMM). A mode holds for one look at the road and the glance that ends it.
"""

import math
from typing import NamedTuple, get_args

import numpy as np

from lanerisk.driver.parameters import Model, Region
from lanerisk.driver.policy import Policy, log_survival_at, on_road_next_at
from lanerisk.jit.decorators import Floats, kernel

MOST_MODES = 4
REGIONS: tuple[Region, ...] = get_args(Region)
NO_REGION = len(REGIONS)
"""For a tracker that says only that the eyes are off the road."""
UNLISTED_REGION_CHANCE = 0.01


class Dwell(NamedTuple):
    """One look at the road, or one glance away."""

    is_away: bool
    steps: int
    region: int


class GazeHmm(NamedTuple):
    persistence: float
    shares: Floats
    log_regions: Floats
    """[mode, region]"""


def gaze_hmm_of(model: Model) -> GazeHmm:
    shares = np.array([mode.share for mode in model.modes], float)
    regions = [[mode.regions.get(name, UNLISTED_REGION_CHANCE) for name in REGIONS] for mode in model.modes]
    log_regions = np.log(np.c_[regions, np.ones(len(shares))])
    return GazeHmm(float(model.gaze.persistence) if model.gaze else 1.0, shares / shares.sum(), log_regions)


@kernel
def weigh_dwell(
    chances: Floats,
    before: Floats,
    gaze_hmm: GazeHmm,
    policy: Policy,
    speed_mps: float,
    dwell: Dwell,
    has_ended: bool,
) -> float:
    """Bayes' rule for one dwell. Returns its log likelihood."""
    is_away, steps, region = dwell
    modes, likeliest = len(gaze_hmm.shares), -math.inf
    for mode in range(modes):
        on_road_next = on_road_next_at(policy, speed_mps, mode, steps * is_away)
        if is_away:
            evidence = log_survival_at(policy, speed_mps, mode, steps) + gaze_hmm.log_regions[mode, region]
        else:
            evidence = (steps - 1) * math.log(on_road_next + 1e-300)
        if has_ended:
            evidence += math.log((on_road_next if is_away else 1 - on_road_next) + 1e-300)
        chances[mode] = math.log(before[mode] + 1e-300) + evidence
        likeliest = max(likeliest, chances[mode])
    total = 0.0
    for mode in range(modes):
        chances[mode] = math.exp(chances[mode] - likeliest)
        total += chances[mode]
    kept = gaze_hmm.persistence if is_away and has_ended else 1.0
    for mode in range(modes):
        chances[mode] = kept * chances[mode] / total + (1 - kept) * gaze_hmm.shares[mode]
    return likeliest + math.log(total)
