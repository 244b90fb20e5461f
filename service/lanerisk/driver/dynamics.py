"""The closed loop of car and driver. This is its only statement.

dy/dt = vφ and dφ/dt = v(cα − κ). Counting α from κ/c removes the curvature κ, so one policy serves
straights and bends. The control u is dα/dt. Given the gaze, `step` is linear in the state and the noise.
So the filter's Jacobian and the roll-out's adjoint both come from applying it to unit vectors.
"""

from typing import Any, NamedTuple

from lanerisk.driver.state import State
from lanerisk.jit.algebra import Matrix, Vector, add_outer, transposed, unit_vectors
from lanerisk.jit.decorators import inlined

STEPS_PER_S = 25
STEP_S = 1 / STEPS_PER_S


class Steering(NamedTuple):
    """The steering policy at one speed: u ~ N(gains · perceived state, motor noise²)."""

    gains: Vector
    motor_noise_radps: Any


class Loop(NamedTuple):
    """The parameters of a step."""

    speed_mps: Any
    steering_gain: float
    steering: Steering
    disturbance: Vector
    """Standard deviations of ε, on y, φ and α."""


class Shocks(NamedTuple):
    """One step's noise, in standard deviations."""

    motor: Any = 0.0
    offset: Any = 0.0
    heading: Any = 0.0
    steering: Any = 0.0


AT_REST, NO_SHOCKS = State(), Shocks()
UNIT_STATES, UNIT_SHOCKS = unit_vectors(State), unit_vectors(Shocks)


@inlined
def move_car(car: Vector, rate_radps: Any, speed_mps: Any, steering_gain: float) -> Vector:
    """(y, φ, α) after a step, exact for u held over it."""
    (y, heading, steering), travel_m = car, speed_mps * STEP_S
    turn = steering_gain * travel_m
    return (
        y + travel_m * heading + turn * travel_m / 2 * steering + turn * travel_m * STEP_S / 6 * rate_radps,
        heading + turn * steering + turn * STEP_S / 2 * rate_radps,
        steering + STEP_S * rate_radps,
    )


@inlined
def perceived_state(state: State) -> Vector:
    """Where the driver thinks that the car is, from the preferred offset. The wheel is felt exactly."""
    offset_m = state.offset_m - (state.offset_error_m + state.preferred_offset_m)
    return offset_m, state.heading_rad - state.heading_error_rad, state.steering_rad


@inlined
def steering_rate(state: State, steering: Steering, motor_shock: Any) -> Any:
    (y, heading, wheel), gains = perceived_state(state), steering.gains
    return steering.motor_noise_radps * motor_shock + gains[2] * wheel + gains[1] * heading + gains[0] * y


@inlined
def advance(state: State, loop: Loop, rate_radps: Any, shocks: Shocks, noise_scale: Any) -> State:
    """x' = Ax + Bu + ε. The driver foresees all of it but ε, so e' = Ae + ε."""
    y, heading, steering = move_car(state[:3], rate_radps, loop.speed_mps, loop.steering_gain)
    pushed_m = loop.disturbance[0] * noise_scale * shocks.offset
    turned_rad = loop.disturbance[1] * noise_scale * shocks.heading
    return State(
        y + pushed_m,
        heading + turned_rad,
        steering + loop.disturbance[2] * noise_scale * shocks.steering,
        state.offset_error_m + loop.speed_mps * STEP_S * state.heading_error_rad + pushed_m,
        state.heading_error_rad + turned_rad,
        state.preferred_offset_m,
    )


@inlined
def look(state: State, eyes_off: Any) -> State:
    """A look at the road, where `eyes_off` is 0, clears the perception error."""
    y, heading, steering, error_m, error_rad, preferred_m = state
    return State(y, heading, steering, eyes_off * error_m, eyes_off * error_rad, preferred_m)


@inlined
def step(state: State, loop: Loop, shocks: Shocks, noise_scale: Any, eyes_off: Any) -> State:
    """`eyes_off` is the gaze at the step's end."""
    rate_radps = steering_rate(state, loop.steering, noise_scale * shocks.motor)
    return look(advance(state, loop, rate_radps, shocks, noise_scale), eyes_off)


@inlined
def car_step(speed_mps: Any, steering_gain: float) -> tuple[Matrix, Vector]:
    """A and B of `move_car`."""
    columns = (
        move_car((1.0, 0.0, 0.0), 0.0, speed_mps, steering_gain),
        move_car((0.0, 1.0, 0.0), 0.0, speed_mps, steering_gain),
        move_car((0.0, 0.0, 1.0), 0.0, speed_mps, steering_gain),
    )
    return transposed(columns), move_car((0.0, 0.0, 0.0), 1.0, speed_mps, steering_gain)


@inlined
def perceived_step(loop: Loop) -> tuple[Matrix, Matrix]:
    """How the perceived state moves between looks: A + BF, and the covariance of the noise that is felt."""
    a, b = car_step(loop.speed_mps, loop.steering_gain)
    motor = step(AT_REST, loop, Shocks(1.0, 0.0, 0.0, 0.0), 1.0, 1.0)[:3]
    wheel = step(AT_REST, loop, Shocks(0.0, 0.0, 0.0, 1.0), 1.0, 1.0)[:3]
    zero = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    return add_outer(a, b, loop.steering.gains), add_outer(add_outer(zero, motor, motor), wheel, wheel)
