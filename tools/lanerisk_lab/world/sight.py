"""What drivers see of the road and of each other."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array, pick
from lanerisk_lab.world.cars import Cars
from lanerisk_lab.world.roads import (
    LANE_WIDTH_M,
    Pose,
    Road,
    curvature_at,
    distance_along,
    lane_centre,
    pose_at,
)

SIGHT_M = 100.0
BEAMS_RAD = np.arange(16, dtype=np.float32) * np.float32(np.pi / 8)
"""From straight ahead, turning left."""
PREVIEWS_M = np.array([3, 10, 20, 30, 45, 60], np.float32)
_EDGE_POINTS_M = np.array([0, 5, 10, 15, 20, 30, 45, 65, SIGHT_M], np.float32)


class View(NamedTuple):
    """Each is [car], or [car, beam] or [car, preview]."""

    # The paper's eight core features.
    speed_mps: Array
    length_m: Array
    width_m: Array
    offset_m: Array
    heading_rad: Array
    curvature_1pm: Array
    left_marking_m: Array
    right_marking_m: Array
    # Its lidar, from the car's centre, and its indicators.
    lidar_m: Array
    is_colliding: Array
    is_off_road: Array
    is_reversing: Array
    # The rest is hidden from the paper's policies.
    edge_m: Array
    """From the car's centre to the nearer edge of the road, and negative beyond it."""
    edge_ahead_m: Array
    preview_1pm: Array
    gap_m: Array
    """To the car ahead along the road, which straight beams lose in a bend."""
    closing_mps: Array


class _Others(NamedTuple):
    """[other, car]: each other car, seen from each watching car."""

    ahead_m: Array
    left_m: Array
    cos: Array
    sin: Array
    half_length_m: Array
    half_width_m: Array
    is_there: Array


def look(road: Road, cars: Cars, watchers: int) -> View:
    """The views of the first cars."""
    pose = pose_at(road, cars.along_m, cars.across_m)
    pose = pose.turned(jnp.cos(cars.heading_rad), jnp.sin(cars.heading_rad))
    own, own_pose = pick((cars, pose), slice(watchers))
    column, column_pose = pick((cars, pose), np.s_[:, None])
    ahead_m = distance_along(road, own.along_m, column.along_m)
    # Where a winding road crosses itself, it does so on a bridge.
    is_there = column.is_present & (np.eye(*ahead_m.shape) == 0) & (jnp.abs(ahead_m) < 1.2 * SIGHT_M)
    others = _Others(*column_pose.seen_from(own_pose), column.length_m / 2, column.width_m / 2, is_there)
    centre_m = lane_centre(road, own.across_m)
    offset_m, edge_m = own.across_m - centre_m, road.half_width_m - jnp.abs(own.across_m)
    curvature_1pm = curvature_at(road, own.along_m, centre_m)
    return View(
        own.speed_mps,
        own.length_m,
        own.width_m,
        offset_m,
        own.heading_rad,
        curvature_1pm,
        LANE_WIDTH_M / 2 - offset_m,
        LANE_WIDTH_M / 2 + offset_m,
        _lidar(others),
        _overlaps(others, own.length_m / 2, own.width_m / 2),
        edge_m < 0,
        own.speed_mps < 0,
        edge_m,
        jnp.where(edge_m < 0, 0, _edge_ahead(road, own.along_m, own_pose)),
        curvature_at(road, own.along_m[:, None] + PREVIEWS_M, centre_m[:, None]),
        *_leader(own, column, ahead_m / (1 + curvature_1pm * centre_m), is_there),
    )


def clearances(view: View) -> Array:
    """[..., beam]: the lidar's ranges from the car's own skin."""
    along, across = np.abs(np.cos(BEAMS_RAD)), np.abs(np.sin(BEAMS_RAD))
    body_m = 0.5 / jnp.maximum(along / view.length_m[..., None], across / view.width_m[..., None])
    return view.lidar_m - body_m


def _lidar(others: _Others) -> Array:
    """A beam is inside a box while it is between both pairs of its sides."""
    ahead_m, left_m, cos, sin, half_length_m, half_width_m, is_there = pick(others, np.s_[..., None])
    entry_m, exit_m = jnp.zeros(()), jnp.where(is_there, SIGHT_M, -1)
    for axis, half_m in ((cos, sin), half_length_m), ((-sin, cos), half_width_m):
        per_m = 1 / (axis[0] * np.cos(BEAMS_RAD) + axis[1] * np.sin(BEAMS_RAD) + 1e-12)
        middle_m, reach_m = (axis[0] * ahead_m + axis[1] * left_m) * per_m, half_m * jnp.abs(per_m)
        entry_m, exit_m = jnp.maximum(entry_m, middle_m - reach_m), jnp.minimum(exit_m, middle_m + reach_m)
    return jnp.where(entry_m <= exit_m, entry_m, SIGHT_M).min(axis=0)


def _overlaps(others: _Others, own_half_length_m: Array, own_half_width_m: Array) -> Array:
    """Two boxes overlap unless the direction of one of their sides separates them."""
    ahead_m, left_m, cos, sin, half_length_m, half_width_m, is_touching = others
    for x, y in (1, 0), (0, 1), (cos, sin), (-sin, cos):
        own_m = own_half_length_m * jnp.abs(x) + own_half_width_m * jnp.abs(y)
        other_m = half_length_m * jnp.abs(x * cos + y * sin) + half_width_m * jnp.abs(y * cos - x * sin)
        is_touching &= jnp.abs(x * ahead_m + y * left_m) < own_m + other_m
    return is_touching.any(axis=0)


def _edge_ahead(road: Road, along_m: Array, pose: Pose) -> Array:
    """How far the car could go straight on before its centre leaves the road."""
    sides = np.array([1, -1], np.float32)[:, None]
    edges = pose_at(road, along_m + _EDGE_POINTS_M[:, None, None], sides * road.half_width_m)
    ahead_m, left_m, *_ = edges.seen_from(pose)
    room_m = sides * left_m
    is_crossed = (room_m[:-1] >= 0) & (room_m[1:] < 0)
    crossing_m = ahead_m[:-1] + jnp.diff(ahead_m, axis=0) * room_m[:-1] / (room_m[:-1] - room_m[1:])
    return jnp.where(is_crossed, crossing_m, SIGHT_M).min(axis=(0, 1)).clip(0, SIGHT_M)


def _leader(own: Cars, others: Cars, ahead_m: Array, is_there: Array) -> tuple[Array, Array]:
    is_in_path = jnp.abs(others.across_m - own.across_m) < (others.width_m + own.width_m) / 2 + 0.3
    gaps_m = ahead_m - (others.length_m + own.length_m) / 2
    gaps_m = jnp.where(is_there & is_in_path & (ahead_m > 0), gaps_m, SIGHT_M)
    gap_m, speed_mps = gaps_m.min(axis=0), others.speed_mps[gaps_m.argmin(axis=0), 0]
    return gap_m.clip(0, SIGHT_M), jnp.where(gap_m < SIGHT_M, own.speed_mps - speed_mps, 0)
