"""How the car moves across its lane, and how the driver closes the loop.

The state is (y, φ, α): offset from the lane centre in m, heading against the lane in rad, and
steering-wheel angle in rad beyond what the bend needs. Counting α from κ/c removes the curvature κ
from dφ/dt = v(cα − κ), so one policy serves straights and bends. The control u is dα/dt.
"""

from typing import NamedTuple

from lanerisk.model.algebra import Matrix, Vector, add_outer
from lanerisk.model.compiled import inlined

STEPS_PER_S = 25
STEP_S = 1 / STEPS_PER_S


class Steering(NamedTuple):
    """The steering policy at one speed: u ~ N(gains · believed state, sigma²)."""

    gains: Vector
    sigma_radps: float


class Loop(NamedTuple):
    """One step of car and driver together, at one speed."""

    closed: Matrix
    """A + BF: how the driver's belief moves under the driver's own steering."""
    tremor: Vector
    """Bσ: the effect of one standard deviation of steering rate."""
    disturbance: Vector
    """Standard deviations of ε."""
    travel_m: float


@inlined
def car_step(speed_mps: float, steering_gain: float) -> tuple[Matrix, Vector]:
    """A and B of x' = Ax + Bu, exact for u held over a step."""
    travel_m = speed_mps * STEP_S
    turn = steering_gain * travel_m
    a = (1.0, travel_m, turn * travel_m / 2), (0.0, 1.0, turn), (0.0, 0.0, 1.0)
    return a, (turn * travel_m * STEP_S / 6, turn * STEP_S / 2, STEP_S)


@inlined
def close_loop(speed_mps: float, steering_gain: float, steering: Steering, disturbance: Vector) -> Loop:
    a, b = car_step(speed_mps, steering_gain)
    gains, sigma = steering
    tremor = b[0] * sigma, b[1] * sigma, b[2] * sigma
    return Loop(add_outer(a, b, gains), tremor, disturbance, speed_mps * STEP_S)
