"""Simulated drivers, one plain step after another: the model's own, and the two-point baseline."""

from typing import NamedTuple

import numpy as np

from lanerisk.model.algebra import Vector, add_scaled, apply, dot
from lanerisk.model.compiled import Floats, Integers, Mask, entry, inlined
from lanerisk.model.dynamics import STEP_S, car_step
from lanerisk.model.level import ACTIVITY, STEADY, LevelLaw, law_of, level_now, note_activity, start_activity
from lanerisk.model.modes import REGIONS, Habits, habits_of
from lanerisk.model.parameters import Model
from lanerisk.model.policy import Policy, on_road_next_at, restlessness_at, steering_at
from lanerisk.samples import Gaze
from lanerisk.study.simulation.truth import Course, Truth, wander

NEAR_POINT_M = 2.0
LEVEL_MEMORY_S = 3.0
"""Of the part of the noise level that no one can foresee."""
_REGION_CODES = np.array([Gaze[name.upper()] for name in REGIONS])


class TwoPoint(NamedTuple):
    """u = k₁β₁ + k₂β₂ + k₃α + noise (Salvucci and Gray 2004, as in Schmitt et al. 2016)."""

    gains: Vector
    sigma_radps: float
    is_helped: bool
    """Whether, like the paper's own driver, it is given the steering that a bend needs."""


class Runs(NamedTuple):
    """What sets runs over one course apart. Each is [run, step, ...]."""

    is_away: Mask
    disturbances: Floats
    """ε, and the steering rate's noise in standard deviations."""
    preferred_m: Floats
    law: LevelLaw = STEADY
    """How the noise follows the driver's own recent activity."""


def model_drive(
    model: Model,
    policy: Policy,
    course: Course,
    generator: np.random.Generator,
    two_point: TwoPoint | None = None,
) -> Truth:
    steps, habits = len(course.speed_mps), habits_of(model)
    modes = draw_gaze(policy, habits, course.speed_mps, 1, 0, generator)[0]
    levels = np.exp(model.level.spread * wander(generator, steps, LEVEL_MEMORY_S / STEP_S))
    preferred_m = model.preference.offset_m * wander(generator, steps, model.preference.memory_s / STEP_S)
    disturbances = levels[:, None] * draw_disturbances(model, generator, steps)
    runs = Runs(modes[None] >= 0, disturbances[None], preferred_m[None], law_of(model.level))
    car = steer(policy, two_point, model.steering_gain, course, np.zeros(5), runs)[0]
    return Truth(course, _regions(model, habits, modes, generator), car, model.steering_gain)


def draw_disturbances(model: Model, generator: np.random.Generator, *shape: int) -> Floats:
    noise = model.noise
    return generator.standard_normal((*shape, 4)) * (noise.offset_m, noise.heading_rad, noise.steering_rad, 1)


def _regions(model: Model, habits: Habits, modes: Integers, generator: np.random.Generator) -> Floats:
    gaze = np.where(modes >= 0, Gaze.OFF_ROAD, Gaze.ROAD).astype(float)
    if all(mode.regions for mode in model.modes):
        glances = np.cumsum(np.diff(modes >= 0, prepend=False))
        luck = generator.gumbel(size=(glances[-1] + 1, len(REGIONS)))[glances]
        gaze = np.where(
            modes >= 0, _REGION_CODES[(habits.log_regions[modes, :-1] + luck).argmax(axis=1)], gaze
        )
    return gaze


@entry
def draw_gaze(
    policy: Policy,
    habits: Habits,
    speeds_mps: Floats,
    runs: int,
    first_away_steps: int,
    generator: np.random.Generator,
) -> Integers:
    """[run, step]: the mode during a glance, and -1 on the road."""
    modes, bounds = np.empty((runs, len(speeds_mps)), np.int64), np.cumsum(habits.shares)[:-1]
    for run in range(runs):
        away_steps, mode = first_away_steps, int(np.searchsorted(bounds, generator.random()))
        for step, speed_mps in enumerate(speeds_mps):
            modes[run, step] = mode if away_steps else -1
            is_back = generator.random() < on_road_next_at(policy, speed_mps, mode, away_steps)
            if is_back and away_steps and generator.random() > habits.persistence:
                mode = int(np.searchsorted(bounds, generator.random()))
            away_steps = 0 if is_back else away_steps + 1
    return modes


@entry
def steer(
    policy: Policy, two_point: TwoPoint | None, gain: float, course: Course, start: Floats, runs: Runs
) -> Floats:
    """[run, step]: the columns of Truth.car, which are also those of `start`."""
    cars = np.empty((*runs.is_away.shape, 5))
    activities = np.zeros(len(cars), ACTIVITY)
    for run, activity in enumerate(activities):
        start_activity(activity)
        state, belief = (start[0], start[1], start[2]), (start[0] - start[3], start[1] - start[4], start[2])
        for step, speed_mps in enumerate(course.speed_mps):
            belief = (belief[0], belief[1], state[2]) if runs.is_away[run, step] else state
            for column, value in enumerate((*state, state[0] - belief[0], state[1] - belief[1])):
                cars[run, step, column] = value
            seen, noise = (
                (belief[0] - runs.preferred_m[run, step], belief[1], belief[2]),
                runs.disturbances[run, step],
            )
            level, missed_rad = 1.0, 0.0
            if runs.law.sway_weight or runs.law.turning_weight:
                turning_rad = state[2] + course.curvature_1pm[step] / gain
                usual, is_watching = restlessness_at(policy, speed_mps), not runs.is_away[run, step]
                note_activity(activity, runs.law, state[1] ** 2, turning_rad, usual, is_watching)
                level = level_now(activity, runs.law)
            if two_point is None:
                steering = steering_at(policy, speed_mps)
                rate = dot(steering.gains, seen) + steering.sigma_radps * level * noise[3]
            else:
                curvature, width_m = course.curvature_1pm[step], course.width_m[step]
                cues = two_point_cues(seen, curvature, width_m, gain, two_point.is_helped)
                rate = dot(two_point.gains, cues) + two_point.sigma_radps * level * noise[3]
                if not two_point.is_helped:
                    missed_rad = (curvature - course.curvature_1pm[min(step + 1, cars.shape[1] - 1)]) / gain
            a, b = car_step(speed_mps, gain)
            moved = add_scaled(apply(a, state), rate, b)
            state = add_scaled(
                (moved[0], moved[1], moved[2] + missed_rad), level, (noise[0], noise[1], noise[2])
            )
            belief = add_scaled(apply(a, belief), rate, b)
    return cars


@inlined
def two_point_cues(
    belief: Vector, curvature_1pm: float, width_m: float, gain: float, is_helped: bool
) -> Vector:
    """β₁, β₂ and α. It takes numbers or arrays."""
    y, heading, steering = belief
    near = -np.arctan(y / NEAR_POINT_M) - heading
    far = _tangent_angle(y, curvature_1pm, width_m) - heading
    if is_helped:
        return near, far - _tangent_angle(0.0, curvature_1pm, width_m), steering
    return near, far, steering + curvature_1pm / gain


@inlined
def _tangent_angle(y: float, curvature_1pm: float, width_m: float) -> float:
    """To the inner marking. Past it there is no tangent, and the angle stays at 0."""
    side = np.copysign(1.0, curvature_1pm)
    return side * np.arccos(1 / (1 + np.abs(curvature_1pm) * np.maximum(width_m / 2 - side * y, 0.0)))
