"""The model's own driver, one plain step after another."""

import numpy as np

from lanerisk.model.algebra import add_scaled, apply, dot
from lanerisk.model.compiled import Floats, entry
from lanerisk.model.dynamics import car_step
from lanerisk.model.parameters import Model
from lanerisk.model.policy import Policy, on_road_next_at, steering_at
from lanerisk.samples import Gaze
from lanerisk.study.simulation.truth import Course, Truth

ROAD, OFF_ROAD = Gaze.ROAD.value, Gaze.OFF_ROAD.value


def draw_gaze(policy: Policy, course: Course, generator: np.random.Generator) -> Floats:
    return _draw_gaze(policy, course.speed_mps, generator)


def draw_disturbances(model: Model, steps: int, generator: np.random.Generator) -> Floats:
    """[step]: ε, and the noise of the steering rate in standard deviations."""
    noise = model.noise
    return generator.standard_normal((steps, 4)) * (noise.offset_m, noise.heading_rad, noise.steering_rad, 1)


def steer(model: Model, policy: Policy, course: Course, gaze: Floats, disturbances: Floats) -> Truth:
    car = _steer(policy, model.steering_gain, course.speed_mps, gaze, disturbances)
    return Truth(course, gaze, car, model.steering_gain)


def model_drive(model: Model, policy: Policy, course: Course, generator: np.random.Generator) -> Truth:
    gaze = draw_gaze(policy, course, generator)
    return steer(model, policy, course, gaze, draw_disturbances(model, len(gaze), generator))


@entry
def _draw_gaze(policy: Policy, speeds_mps: Floats, generator: np.random.Generator) -> Floats:
    gaze = np.empty(len(speeds_mps))
    away_steps = 0
    for step, speed_mps in enumerate(speeds_mps):
        gaze[step] = OFF_ROAD if away_steps else ROAD
        away_steps = (
            0 if generator.random() < on_road_next_at(policy, speed_mps, 0, away_steps) else away_steps + 1
        )
    return gaze


@entry
def _steer(policy: Policy, gain: float, speeds_mps: Floats, gaze: Floats, disturbances: Floats) -> Floats:
    car = np.empty((len(gaze), 5))
    state = belief = 0.0, 0.0, 0.0
    for step, speed_mps in enumerate(speeds_mps):
        belief = state if gaze[step] == ROAD else (belief[0], belief[1], state[2])
        car[step] = *state, state[0] - belief[0], state[1] - belief[1]
        (a, b), steering, noise = (
            car_step(speed_mps, gain),
            steering_at(policy, speed_mps),
            disturbances[step],
        )
        rate = dot(steering.gains, belief) + steering.sigma_radps * noise[3]
        state = add_scaled(add_scaled(apply(a, state), rate, b), 1.0, (noise[0], noise[1], noise[2]))
        belief = add_scaled(apply(a, belief), rate, b)
    return car
