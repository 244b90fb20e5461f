"""A view as numbers of about unit size, for a network."""

import jax.numpy as jnp

from lanerisk_lab.arrays import Array
from lanerisk_lab.world.cars import STEP_S
from lanerisk_lab.world.sight import View, clearances

PAPER_FEATURES, ALL_FEATURES = 43, 61
BEND_FEATURE, BEND_UNIT_RADPS = 5, 0.1
"""The curvature enters as the turn rate that would follow it."""
NEAR_M = 5.0
JUMP_MPS = 20.0
"""A range that changes faster has passed from one car to another."""


def features(view: View, earlier_lidar_m: Array) -> Array:
    """[..., feature]. The first PAPER_FEATURES come from the paper's observations, now and a step ago."""
    speed_mps = view.speed_mps[..., None]
    closing_mps = (earlier_lidar_m - view.lidar_m) / STEP_S
    closing_mps = jnp.where(jnp.abs(closing_mps) < JUMP_MPS, closing_mps, 0)
    columns = [
        (view.speed_mps - 13) / 5,
        jnp.log(view.length_m / 4.5),
        view.width_m - 1.9,
        _squashed(view.offset_m / 0.5),
        _squashed(view.heading_rad / 0.02),
        view.speed_mps * view.curvature_1pm / BEND_UNIT_RADPS,
        jnp.tanh(view.left_marking_m - view.width_m / 2),
        jnp.tanh(view.right_marking_m - view.width_m / 2),
        *_nearness_and_looming(clearances(view), closing_mps),
        view.is_colliding,
        view.is_off_road,
        view.is_reversing,
        # The remedies of rail-plus.
        1 - jnp.tanh(view.edge_m / 2),
        *_nearness_and_looming(view.edge_ahead_m, view.speed_mps / 5),
        speed_mps * view.preview_1pm / 0.3,
        jnp.tanh(speed_mps**2 * jnp.abs(view.preview_1pm) / 6) * 2,
        *_nearness_and_looming(view.gap_m, view.closing_mps),
        jnp.tanh(view.closing_mps / 5),
    ]
    return jnp.concatenate([column.reshape(*speed_mps.shape[:-1], -1) for column in columns], axis=-1)


def features_over_time(views: View) -> Array:
    """[step, ..., feature]"""
    return features(views, jnp.concatenate([views.lidar_m[:1], views.lidar_m[:-1]]))


def _nearness_and_looming(gap_m: Array, closing_mps: Array) -> tuple[Array, Array]:
    nearness = NEAR_M / (NEAR_M + jnp.maximum(gap_m, 0))
    return 2 * nearness, 2 * jnp.tanh(closing_mps * nearness / 2)


def _squashed(value: Array) -> Array:
    return 5 * jnp.tanh(value / 5)
