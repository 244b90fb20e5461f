"""The adjoint pass: splits a trajectory's noise into the one direction that matters most, and the rest.

Noise is a column of rows: first those that draw the start, then SHOCKS_PER_STEP for each step.
"""

from typing import NamedTuple

from lanerisk.driver.dynamics import AT_REST, NO_SHOCKS, UNIT_SHOCKS, UNIT_STATES, Loop, look, step
from lanerisk.driver.state import DRIVER_STATE_SIZE, State
from lanerisk.forecast.tuning import STRIDE_STEPS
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
    """The noise without its part along the direction is noise + (shift + tilt · step) · direction."""

    shift: Simd
    tilt: Simd
    length: Simd
    """Of the direction."""
    drawn: Simd
    """The standard normal that the noise held along it."""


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
    gradient, zero = filled_each(AT_REST), filled(0.0)
    sums = zero, zero, zero, zero, zero
    for index in range(len(eyes_off) - 2, -1, -1):
        gradient = State(gradient.offset_m + load(weights[index // STRIDE_STEPS]), *gradient[1:])
        gradient = State(*_look_adjoint(gradient, load(eyes_off[index + 1])))
        by_shock, square, product = _shock_adjoint(gradient, loop), zero, zero
        for shock in range(SHOCKS_PER_STEP):
            row, component = shock_row(index) + shock, noise_scale * by_shock[shock]
            store(direction[row], component)
            square, product = square + component * component, product + component * load(noise[row])
        sums = _add_moments(sums, index + 1, square, product)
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
    contrast_length = sqrt(inertia - centre * moment + 0.01 * mass)
    tilt = (timing - (along_moment - centre * along) / contrast_length) / contrast_length
    return Split(0.0 - along / mass - tilt * centre, tilt, sqrt(mass), along / sqrt(mass))


@inlined
def _add_moments(sums: tuple[Simd, ...], step: int, square: Simd, product: Simd) -> tuple[Simd, ...]:
    mass, moment, inertia, along, along_moment = sums
    time = filled(step)
    return (
        mass + square,
        moment + time * square,
        inertia + time * time * square,
        along + product,
        along_moment + time * product,
    )
