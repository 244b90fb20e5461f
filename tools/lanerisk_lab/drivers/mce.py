"""The service's maximum-causal-entropy steering, behind the rule-based driver's pedals."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk.driver import dynamics
from lanerisk.driver.dynamics import Steering, steering_rate
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import SPEEDS_MPS, tabulate
from lanerisk.driver.state import State
from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.rules import Rules
from lanerisk_lab.world.cars import STEP_S, Action
from lanerisk_lab.world.sight import View

SERVICE_STEPS = STEP_S / dynamics.STEP_S


class Mce(NamedTuple):
    """As in the service, it is given the steering that a bend needs, and decides only what to add."""

    steering: Array
    """[speed]: the gains on offset, heading and wheel angle, and the spread of the wheel's rate."""
    steering_gain: float
    heading_noise_rad: float

    def start(self, view: View, key: Array) -> tuple[Array, Array]:
        return Rules().start(view, key), jnp.zeros_like(view.speed_mps)

    def act(self, memory: tuple[Array, Array], view: View, key: Array) -> tuple[tuple[Array, Array], Action]:
        (wished_mps, wheel_rad), (pedalling, steering) = memory, jax.random.split(key)
        *gains, spread_radps = (jnp.interp(view.speed_mps, SPEEDS_MPS, column) for column in self.steering.T)
        shocks = jax.random.normal(steering, (2, *wheel_rad.shape))
        state, policy = (
            State(view.offset_m, view.heading_rad, wheel_rad),
            Steering((gains[0], gains[1], gains[2]), spread_radps),
        )
        turned_rad = steering_rate(state, policy, shocks[0] / np.sqrt(SERVICE_STEPS)) * STEP_S
        path_1pm = view.curvature_1pm + self.steering_gain * (wheel_rad + turned_rad / 2)
        gust_radps = self.heading_noise_rad * np.sqrt(SERVICE_STEPS) / STEP_S * shocks[1]
        pedals = Rules().act(wished_mps, view, pedalling)[1]
        action = pedals._replace(turn_rate_radps=view.speed_mps * path_1pm + gust_radps)
        return (wished_mps, wheel_rad + turned_rad), action


def mce_of(model: Model) -> Mce:
    return Mce(tabulate(model).steering.astype(np.float32), model.steering_gain, model.noise.heading_rad)
