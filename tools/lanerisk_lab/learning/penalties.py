"""RAIL's penalties, as shares of R."""

from collections.abc import Callable

import jax.numpy as jnp

from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.rules import bend_speed
from lanerisk_lab.world.cars import GRIP_MPS2, HARD_BRAKING_MPS2, Action
from lanerisk_lab.world.scenes import TRAFFIC_MPS
from lanerisk_lab.world.sight import PREVIEWS_M, View, clearances

Penalty = Callable[[View, Action], Array]
EDGE_MARGIN_M = 0.5
FIRM_MPS2 = 2.0
HARD_CORNERING_MPS2 = 5.0
HABIT_SHARE = 1 / 6


def none(view: View, action: Action) -> Array:
    return jnp.zeros_like(view.speed_mps)


def binary(view: View, action: Action) -> Array:
    is_braking_hard = action.acceleration_mps2 < -HARD_BRAKING_MPS2
    return jnp.maximum(view.is_colliding | view.is_off_road, is_braking_hard / 2)


def smoothed(view: View, action: Action) -> Array:
    return jnp.maximum(_mishap(view), _braking(action))


def farsighted(view: View, action: Action) -> Array:
    """Needed braking is free. What leads to it costs, and so does dawdling, which would avoid every risk."""
    need = _ramp(needed_braking_mps2(view), FIRM_MPS2 / 4, HARD_BRAKING_MPS2)
    free_mps = jnp.minimum(jnp.minimum(TRAFFIC_MPS, bend_speed(view)), (view.gap_m - 3) / 2)
    habits = {
        "closing in": need,
        "cornering": _ramp(jnp.abs(view.speed_mps * action.turn_rate_radps), HARD_CORNERING_MPS2, GRIP_MPS2),
        "crowding": _ramp(clearances(view).min(axis=-1), 1, 0),
        "tailgating": _ramp(view.gap_m - view.speed_mps / 2, 2, -5),
        "straddling": _ramp(
            jnp.minimum(view.left_marking_m, view.right_marking_m) - view.width_m / 2, 0.4, -1
        ),
        "dawdling": _ramp(free_mps - view.speed_mps, 0, 20),
        "speeding": _ramp(view.speed_mps, 1.4 * TRAFFIC_MPS, 50),
        "reversing": view.is_reversing / 4,
    }
    return jnp.maximum(_mishap(view), (1 - need) * _braking(action)) + HABIT_SHARE * sum(habits.values())


def needed_braking_mps2(view: View) -> Array:
    """The steady braking that stays a metre behind the car ahead, and makes every bend in sight."""
    for_car = jnp.maximum(view.closing_mps, 0) ** 2 / (2 * jnp.maximum(view.gap_m - 1, 0.1))
    excess = view.speed_mps[..., None] ** 2 - HARD_CORNERING_MPS2 / (jnp.abs(view.preview_1pm) + 1e-6)
    return jnp.maximum(for_car, (excess / (2 * PREVIEWS_M)).max(axis=-1))


def _mishap(view: View) -> Array:
    return jnp.maximum(view.is_colliding, _ramp(view.edge_m, EDGE_MARGIN_M, 0))


def _braking(action: Action) -> Array:
    return _ramp(-action.acceleration_mps2, FIRM_MPS2, HARD_BRAKING_MPS2) / 2


def _ramp(value: Array, zero_at: float, one_at: float) -> Array:
    return jnp.clip((value - zero_at) / (one_at - zero_at), 0, 1)
