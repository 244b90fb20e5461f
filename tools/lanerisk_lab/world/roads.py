"""Roads, each a table of its centre line with one row a metre."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array

LANE_WIDTH_M = 3.5
US101_LANES = 5
STRAIGHT_M = 200
"""Of the oval, and the longest between generated bends."""


class Road(NamedTuple):
    line: Array
    """[metre]: x, y, the cosine and sine of the direction, and the curvature."""
    lanes: Array
    lap_m: Array
    """Infinite for an open road, which goes straight on past both ends of its table."""

    @property
    def half_width_m(self) -> Array:
        return self.lanes * LANE_WIDTH_M / 2


class Pose(NamedTuple):
    x_m: Array
    y_m: Array
    cos: Array
    sin: Array

    def turned(self, cos: Array, sin: Array) -> Pose:
        return self._replace(cos=self.cos * cos - self.sin * sin, sin=self.sin * cos + self.cos * sin)

    def seen_from(self, eye: Pose) -> Pose:
        """With x ahead of the eye, and y to its left."""
        x_m, y_m = self.x_m - eye.x_m, self.y_m - eye.y_m
        moved = self._replace(x_m=x_m * eye.cos + y_m * eye.sin, y_m=y_m * eye.cos - x_m * eye.sin)
        return moved.turned(eye.cos, -eye.sin)


def straight(lanes: int, length_m: int = 1) -> Road:
    return _lay(np.zeros(length_m), lanes, np.inf)


def oval(lanes: int, radius_m: float) -> Road:
    """Two straights and two half circles to the left. The radius is that of the inner edge."""
    bend_m = round(np.pi * (radius_m + lanes * LANE_WIDTH_M / 2))
    half = np.r_[np.zeros(STRAIGHT_M), np.full(bend_m, np.pi / bend_m)]
    return _lay(np.tile(half, 2), lanes, 2 * len(half))


def curves(lanes: int, radius_m: float, length_m: int, generator: np.random.Generator) -> Road:
    """Straights and arcs to either side, with radii from one to four times the given one."""
    pieces, laid_m = [], 0
    while laid_m < length_m:
        arc_radius_m = (radius_m + lanes * LANE_WIDTH_M / 2) * 4 ** generator.random() ** 2
        arc_m = round(generator.uniform(30, min(np.pi * arc_radius_m, 400)))
        straight_m = int(generator.integers(1, STRAIGHT_M))
        pieces += [np.zeros(straight_m), np.full(arc_m, generator.choice([-1, 1]) / arc_radius_m)]
        laid_m += straight_m + arc_m
    return _lay(np.r_[np.concatenate(pieces)[: length_m - 1], 0], lanes, np.inf)


def _lay(curvature_1pm: Array, lanes: int, lap_m: float) -> Road:
    direction_rad = np.cumsum(curvature_1pm) - curvature_1pm
    chords = np.exp(1j * (direction_rad + curvature_1pm / 2))
    places = np.cumsum(chords) - chords
    line = np.stack(
        [places.real, places.imag, np.cos(direction_rad), np.sin(direction_rad), curvature_1pm], axis=-1
    )
    return Road(line.astype(np.float32), np.float32(lanes), np.float32(lap_m))


def _row(road: Road, along_m: Array) -> tuple[Array, Array]:
    """The row at or before a place, and the distance from it."""
    along_m = along_m - _laps_m(road, jnp.floor(along_m / road.lap_m))
    metre = jnp.clip(jnp.floor(along_m), 0, len(road.line) - 1)
    return jnp.asarray(road.line)[metre.astype(int)], along_m - metre


def curvature_at(road: Road, along_m: Array, across_m: Array) -> Array:
    """Of the line that runs beside the centre line at that distance."""
    curvature_1pm = _row(road, along_m)[0][..., -1]
    return curvature_1pm / stretch(curvature_1pm, across_m)


def stretch(curvature_1pm: Array, across_m: Array) -> Array:
    """Metres beside the centre line for each metre on it. The floor only acts far off the road."""
    return jnp.maximum(1 - curvature_1pm * across_m, 0.1)


def pose_at(road: Road, along_m: Array, across_m: Array) -> Pose:
    row, rest_m = _row(road, along_m)
    x_m, y_m, cos, sin, curvature_1pm = jnp.moveaxis(row, -1, 0)
    turn_rad = curvature_1pm * rest_m  # so small that a series does, which is much faster than a sine
    pose = Pose(x_m, y_m, cos, sin).turned(1 - turn_rad**2 / 2, turn_rad)
    return pose._replace(
        x_m=x_m + rest_m * (cos + pose.cos) / 2 - across_m * pose.sin,
        y_m=y_m + rest_m * (sin + pose.sin) / 2 + across_m * pose.cos,
    )


def distance_along(road: Road, from_m: Array, to_m: Array) -> Array:
    """Signed, and the shorter way round a closed road."""
    ahead_m = to_m - from_m
    return ahead_m - _laps_m(road, jnp.floor(ahead_m / road.lap_m + 0.5))


def _laps_m(road: Road, laps: Array) -> Array:
    return laps * jnp.where(jnp.isfinite(road.lap_m), road.lap_m, 0)


def lane_centre(road: Road, across_m: Array) -> Array:
    """Of the nearest lane."""
    lane = jnp.clip(jnp.floor((across_m + road.half_width_m) / LANE_WIDTH_M), 0, road.lanes - 1)
    return (lane + 0.5) * LANE_WIDTH_M - road.half_width_m
