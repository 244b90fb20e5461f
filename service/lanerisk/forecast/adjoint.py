"""The adjoint pass: splits a trajectory's noise into the one direction that matters most, and the rest.

Noise is a column of rows: first those that draw the start, then SHOCKS_PER_STEP for each step. Any direction
leaves the forecast unbiased, so this one is found in long steps, and has its rows for each block of steps.
"""

import math
from typing import NamedTuple

from lanerisk.driver.dynamics import (
    AT_REST,
    NO_SHOCKS,
    STEP_S,
    UNIT_SHOCKS,
    UNIT_STATES,
    Loop,
    Steering,
    look,
    step,
)
from lanerisk.driver.state import DRIVER_STATE_SIZE, State
from lanerisk.forecast.tuning import BLOCK_STEPS, STRIDE_STEPS
from lanerisk.jit.algebra import adjoint_of
from lanerisk.jit.decorators import Floats, inlined, kernel
from lanerisk.jit.simd import Simd, filled, filled_each, load, sqrt, store

SHOCKS_PER_STEP = len(NO_SHOCKS)


@inlined
def shock_row(step: int) -> int:
    return DRIVER_STATE_SIZE + step * SHOCKS_PER_STEP


_look_adjoint = adjoint_of(look, UNIT_STATES)
_state_adjoint = adjoint_of(
    inlined(lambda x, loop: step(x, loop, filled_each(NO_SHOCKS), 1.0, 1.0)), UNIT_STATES
)
_shock_adjoint = adjoint_of(
    inlined(lambda w, loop: step(filled_each(AT_REST), loop, w, 1.0, 1.0)), UNIT_SHOCKS
)


class Split(NamedTuple):
    """The noise without its part along the direction is noise + (shift + tilt · block) · direction."""

    shift: Simd
    tilt: Simd
    length: Simd
    """Of the direction."""
    drawn: Simd
    """The standard normal that the noise held along it."""


@inlined
def _block_sum(noise: Floats, row: int) -> Simd:
    total = load(noise[row])
    for later in range(1, BLOCK_STEPS):
        total = total + load(noise[row + later * SHOCKS_PER_STEP])
    return total


@inlined
def _block_loop(loop: Loop) -> Loop:
    """One of its steps is about a block of the loop's. The wheel is slowed, so that it cannot overshoot."""
    (on_offset, on_heading, on_wheel), motor_noise_radps = loop.steering
    hand = BLOCK_STEPS / (1.0 - (BLOCK_STEPS - 1) / 2 * STEP_S * on_wheel)
    steering = Steering((hand * on_offset, hand * on_heading, hand * on_wheel), hand * motor_noise_radps)
    pushed_m, turned_rad, wheel_rad = loop.disturbance
    disturbance = BLOCK_STEPS * pushed_m, BLOCK_STEPS * turned_rad, BLOCK_STEPS * wheel_rad
    return Loop(BLOCK_STEPS * loop.speed_mps, loop.steering_gain, steering, disturbance)


@kernel
def split_noise(
    direction: Floats,
    noise: Floats,
    weights: Floats,
    eyes_off: Floats,
    spread: Floats,
    loop: Loop,
    noise_scale: Simd,
    timing: Simd,
) -> Split:
    """Fills `direction` with the gradient of the weighted offsets by the noise, going backwards in time.

    What matters next is whether the push along it comes early or late. That contrast is a second
    direction, at right angles to the first, and its normal is replaced by the stratified `timing`.
    """
    gradient, zero, loop = filled_each(AT_REST), filled(0.0), _block_loop(loop)
    sums, steps = (zero, zero, zero, zero, zero), len(eyes_off) - 1
    for block in range(math.ceil(steps / BLOCK_STEPS) - 1, -1, -1):
        first = block * BLOCK_STEPS
        weight = load(weights[first // STRIDE_STEPS]) * (min(steps - first, BLOCK_STEPS) / BLOCK_STEPS)
        gradient = State(gradient.offset_m + weight, *gradient[1:])
        gradient = State(*_look_adjoint(gradient, load(eyes_off[min(first + BLOCK_STEPS, steps)])))
        by_shock, square, product = _shock_adjoint(gradient, loop), zero, zero
        for shock in range(SHOCKS_PER_STEP):
            component = noise_scale * (1 / BLOCK_STEPS) * by_shock[shock]
            store(direction[shock_row(block) + shock], component)
            square = square + component * component
            product = product + component * _block_sum(noise, shock_row(first) + shock)
        sums = _add_moments(sums, block + 1, BLOCK_STEPS * square, product)
        gradient = State(*_state_adjoint(gradient, loop))

    by_start = _look_adjoint(gradient, load(eyes_off[0]))
    for column in range(DRIVER_STATE_SIZE):  # times the transpose of `spread`, which is triangular
        component = zero
        for variable in range(column, DRIVER_STATE_SIZE):
            component = component + spread[variable, column] * by_start[variable]
        store(direction[column], component)
        sums = _add_moments(sums, 0, component * component, component * load(noise[column]))

    mass, moment, inertia, along, along_moment = sums
    centre = moment / mass
    contrast_length = sqrt(inertia - centre * moment + 1e-3 * mass)
    tilt = (timing - (along_moment - centre * along) / contrast_length) / contrast_length
    return Split(0.0 - along / mass - tilt * centre, tilt, sqrt(mass), along / sqrt(mass))


@inlined
def _add_moments(sums: tuple[Simd, ...], block: int, square: Simd, product: Simd) -> tuple[Simd, ...]:
    mass, moment, inertia, along, along_moment = sums
    time = filled(block)
    return (
        mass + square,
        moment + time * square,
        inertia + time * time * square,
        along + product,
        along_moment + time * product,
    )
