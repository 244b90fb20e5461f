"""A rule-based driver: the intelligent driver model (Treiber et al. 2000) with a lane keeper."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array
from lanerisk_lab.world.cars import STEP_S, Action
from lanerisk_lab.world.sight import PREVIEWS_M, View

PULL_MPS2, EASY_BRAKING_MPS2, EASY_CORNERING_MPS2 = 1.2, 1.5, 3.5
HEADWAY_S, STANDING_GAP_M = 1.2, 2.0
SLOWEST_WISH_MPS = 12.0
LANE_KEEPING_RADPS = 1.0
"""The natural frequency of a critically damped return to the lane's centre."""


class Rules(NamedTuple):
    noise: Action = Action(0.3, 0.01)
    """Standard deviations."""

    def start(self, view: View, key: Array) -> Array:
        """The speed that each would like."""
        keenness = jax.random.uniform(key, view.speed_mps.shape, minval=1.0, maxval=1.25)
        return keenness * jnp.maximum(view.speed_mps, SLOWEST_WISH_MPS)

    def act(self, wished_mps: Array, view: View, key: Array) -> tuple[Array, Action]:
        speed_mps, shocks = view.speed_mps, jax.random.normal(key, (2, *wished_mps.shape))
        free = (speed_mps / jnp.minimum(wished_mps, bend_speed(view))) ** 4
        approach_s = view.closing_mps / (2 * np.sqrt(PULL_MPS2 * EASY_BRAKING_MPS2))
        wanted_m = STANDING_GAP_M + speed_mps * jnp.maximum(HEADWAY_S + approach_s, 0)
        acceleration_mps2 = PULL_MPS2 * (1 - free - (wanted_m / (view.gap_m + 0.01)) ** 2)
        aim_rad = -LANE_KEEPING_RADPS / 2 * view.offset_m / jnp.maximum(speed_mps, 5)
        turn_radps = speed_mps * view.curvature_1pm + 2 * LANE_KEEPING_RADPS * (aim_rad - view.heading_rad)
        return wished_mps, Action(
            jnp.maximum(acceleration_mps2 + self.noise.acceleration_mps2 * shocks[0], -speed_mps / STEP_S),
            turn_radps + self.noise.turn_rate_radps * shocks[1],
        )


def bend_speed(view: View) -> Array:
    """The fastest from which easy braking makes every bend in sight an easy one."""
    squared = EASY_CORNERING_MPS2 / (jnp.abs(view.preview_1pm) + 1e-6)
    return jnp.sqrt(squared + 2 * EASY_BRAKING_MPS2 * (PREVIEWS_M - PREVIEWS_M[0])).min(axis=-1)
