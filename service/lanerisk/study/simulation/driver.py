"""Simulated drivers, one plain step after another: the model's own, and the two-point baseline."""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.driver.bank import usual_loop
from lanerisk.driver.dynamics import STEP_S, Loop, Shocks, advance, look, perceived_state, steering_rate
from lanerisk.driver.gaze_hmm import REGIONS, GazeHmm, gaze_hmm_of
from lanerisk.driver.parameters import BankPrior, Model
from lanerisk.driver.policy import SPEEDS_MPS, Policy, on_road_next_at, steering_at
from lanerisk.driver.state import State
from lanerisk.estimation.tuning import NOISE_SHARE
from lanerisk.jit.algebra import Vector, dot
from lanerisk.jit.decorators import Floats, Integers, Mask, entry, inlined
from lanerisk.samples import Gaze
from lanerisk.study.simulation.truth import Course, Truth, wander

NEAR_POINT_M = 2.0
RUMBLE_M = 1.0
"""A tyre is on the rumble strip, or beyond the marking by enough to be noticed."""
SCALE_MEMORY_S = 3.0
"""Of the part of the noise scale that no one can foresee."""
_REGION_CODES = np.array([Gaze[name.upper()] for name in REGIONS])


class TwoPoint(NamedTuple):
    """u = k₁β₁ + k₂β₂ + k₃α + noise (Salvucci and Gray 2004, as in Schmitt et al. 2016)."""

    gains: Vector
    motor_noise_radps: float
    is_helped: bool
    """Whether, like the paper's own driver, it is given the steering that a bend needs."""


class Runs(NamedTuple):
    """What sets runs over one course apart. Each is [run, step, ...]."""

    is_away: Mask
    disturbances: Floats
    """ε, and the steering rate's noise in standard deviations."""
    preferred_m: Floats
    rumble_m: float = math.inf
    """An offset beyond this ends a glance, also in `is_away`."""


def model_drive(
    model: Model,
    policy: Policy,
    course: Course,
    generator: np.random.Generator,
    two_point: TwoPoint | None = None,
) -> Truth:
    steps, gaze_hmm = len(course.speed_mps), gaze_hmm_of(model)
    modes = draw_gaze(policy, gaze_hmm, course.speed_mps, 1, 0, generator)[0]
    prior = model.bank or BankPrior(spread=model.level.spread)
    scales = np.exp(min(prior.spread, model.level.spread) * wander(generator, steps, SCALE_MEMORY_S / STEP_S))
    preferred_m = prior.preference_m * wander(generator, steps, prior.preference_memory_s / STEP_S)
    policy, disturbances = usual_driver(model, policy, course.speed_mps, generator)
    disturbances *= scales[:, None]
    runs = Runs(modes[None] >= 0, disturbances[None], preferred_m[None], RUMBLE_M if model.bank else math.inf)
    car = steer(policy, two_point, model.steering_gain, course, np.zeros(5), runs)[0]
    modes[~runs.is_away[0]] = -1
    return Truth(course, _regions(model, gaze_hmm, modes, generator), car, model.steering_gain)


def usual_driver(
    model: Model, policy: Policy, speeds_mps: Floats, generator: np.random.Generator
) -> tuple[Policy, Floats]:
    """The policy and disturbances at the centre of the bank's prior, or else the model's own."""
    if not model.bank:
        return policy, draw_disturbances(model, generator, len(speeds_mps))
    gains, motor_noise_radps = usual_loop(model, SPEEDS_MPS).steering
    steering = np.column_stack(np.broadcast_arrays(*gains, motor_noise_radps))
    spreads = np.column_stack(np.broadcast_arrays(*usual_loop(model, speeds_mps).disturbance, 1.0))
    return policy._replace(steering=steering), NOISE_SHARE * generator.standard_normal(
        spreads.shape
    ) * spreads


def draw_disturbances(model: Model, generator: np.random.Generator, *shape: int) -> Floats:
    return generator.standard_normal((*shape, 4)) * (*model.disturbance, 1)


def _regions(model: Model, gaze_hmm: GazeHmm, modes: Integers, generator: np.random.Generator) -> Floats:
    gaze = np.where(modes >= 0, Gaze.OFF_ROAD, Gaze.ROAD).astype(float)
    if all(mode.regions for mode in model.modes):
        glances = np.cumsum(np.diff(modes >= 0, prepend=False))
        luck = generator.gumbel(size=(glances[-1] + 1, len(REGIONS)))[glances]
        gaze = np.where(
            modes >= 0, _REGION_CODES[(gaze_hmm.log_regions[modes, :-1] + luck).argmax(axis=1)], gaze
        )
    return gaze


@entry
def draw_gaze(
    policy: Policy,
    gaze_hmm: GazeHmm,
    speeds_mps: Floats,
    runs: int,
    first_away_steps: int,
    generator: np.random.Generator,
) -> Integers:
    """[run, step]: the mode during a glance, and -1 on the road."""
    modes, bounds = np.empty((runs, len(speeds_mps)), np.int64), np.cumsum(gaze_hmm.shares)[:-1]
    for run in range(runs):
        away_steps, mode = first_away_steps, int(np.searchsorted(bounds, generator.random()))
        for step, speed_mps in enumerate(speeds_mps):
            modes[run, step] = mode if away_steps else -1
            is_back = generator.random() < on_road_next_at(policy, speed_mps, mode, away_steps)
            if is_back and away_steps and generator.random() > gaze_hmm.persistence:
                mode = int(np.searchsorted(bounds, generator.random()))
            away_steps = 0 if is_back else away_steps + 1
    return modes


@entry
def steer(
    policy: Policy, two_point: TwoPoint | None, gain: float, course: Course, start: Floats, runs: Runs
) -> Floats:
    """[run, step]: the columns of Truth.car, which are also those of `start`."""
    cars = np.empty((*runs.is_away.shape, 5))
    for run in range(len(cars)):
        state, is_roused = State(start[0], start[1], start[2], start[3], start[4], 0.0), False
        for step, speed_mps in enumerate(course.speed_mps):
            is_roused = runs.is_away[run, step] and (is_roused or abs(state.offset_m) > runs.rumble_m)
            runs.is_away[run, step] &= not is_roused
            state = look(State(*state[:5], runs.preferred_m[run, step]), 1.0 * runs.is_away[run, step])
            for column in range(5):
                cars[run, step, column] = state[column]
            noise, curvature = runs.disturbances[run, step], course.curvature_1pm[step]
            missed_rad = 0.0
            loop = Loop(speed_mps, gain, steering_at(policy, speed_mps), (1.0, 1.0, 1.0))
            if two_point is None:
                rate = steering_rate(state, loop.steering, noise[3])
            else:
                cues = two_point_cues(
                    perceived_state(state), curvature, course.width_m[step], gain, two_point.is_helped
                )
                rate = dot(two_point.gains, cues) + two_point.motor_noise_radps * noise[3]
                if not two_point.is_helped:
                    missed_rad = (curvature - course.curvature_1pm[min(step + 1, cars.shape[1] - 1)]) / gain
            state = advance(state, loop, rate, Shocks(0.0, noise[0], noise[1], noise[2] + missed_rad), 1.0)
    return cars


@inlined
def two_point_cues(
    perceived: Vector, curvature_1pm: float, width_m: float, gain: float, is_helped: bool
) -> Vector:
    """β₁, β₂ and α. It takes numbers or arrays."""
    y, heading, steering = perceived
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
