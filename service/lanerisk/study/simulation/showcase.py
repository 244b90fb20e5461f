"""The demonstration drive: a mirror check, then two long glances at a phone in a crosswind."""

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy
from lanerisk.samples import Gaze
from lanerisk.study.simulation.driver import Runs, steer, usual_driver
from lanerisk.study.simulation.sensing import Series, sense
from lanerisk.study.simulation.truth import Truth, motorway

SPEED_MPS = 100 / 3.6
CALMNESS = 0.4
"""The share of the model's noise that is kept, so that the story shows."""

_GLANCES = (4, 4.8, Gaze.MIRROR, 0), (9, 12.2, Gaze.OBJECT, 0.0032), (20, 24.5, Gaze.OBJECT, -0.003)
"""From and until in seconds, where to, and how fast the wind turns the car meanwhile in rad/s."""


def showcase(model: Model, policy: Policy, seed: int, duration_s: int) -> list[Series]:
    generator, steps = np.random.default_rng(seed), duration_s * STEPS_PER_S
    gaze = np.full(steps, float(Gaze.ROAD))
    policy, disturbances = usual_driver(model, policy, np.full(steps, SPEED_MPS), generator)
    disturbances *= CALMNESS
    for start_s, end_s, region, turn_radps in _GLANCES:
        glance = slice(round(start_s * STEPS_PER_S), round(end_s * STEPS_PER_S))
        gaze[glance] = region
        disturbances[glance, 1] += turn_radps / STEPS_PER_S
    course = motorway(generator, steps, SPEED_MPS)
    runs = Runs(gaze[None] != Gaze.ROAD, disturbances[None], np.zeros((1, steps)))
    car = steer(policy, None, model.steering_gain, course, np.zeros(5), runs)[0]
    return sense(Truth(course, gaze, car, model.steering_gain), model.sensors, generator)
