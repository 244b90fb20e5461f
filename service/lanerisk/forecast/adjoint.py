"""The adjoint pass: splits a trajectory's noise into the one direction that matters most, and the rest.

Noise is a column of rows: first those that draw the start, then SHOCKS_PER_STEP for each step.
"""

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


@kernel
def find_direction(
    direction: Floats, weights: Floats, eyes_off: Floats, spread: Floats, loop: Loop, noise_scale: Simd
) -> None:
    """The gradient of the weighted offsets by the noise, in one pass backwards in time."""
    gradient = filled_each(AT_REST)
    for index in range(len(eyes_off) - 2, -1, -1):
        gradient = State(gradient.offset_m + load(weights[index // STRIDE_STEPS]), *gradient[1:])
        gradient = State(*_look_adjoint(gradient, load(eyes_off[index + 1])))
        by_shock = _shock_adjoint(gradient, loop)
        for shock in range(SHOCKS_PER_STEP):
            store(direction[shock_row(index) + shock], noise_scale * by_shock[shock])
        gradient = State(*_state_adjoint(gradient, loop))

    by_start = _look_adjoint(gradient, load(eyes_off[0]))
    for column in range(DRIVER_STATE_SIZE):  # times the transpose of `spread`, which is triangular
        component = filled(0.0)
        for variable in range(column, DRIVER_STATE_SIZE):
            component = component + spread[variable, column] * by_start[variable]
        store(direction[column], component)


@kernel
def split_noise(residual: Floats, direction: Floats, noise: Floats, timing: Simd) -> tuple[Simd, Simd]:
    """Removes the direction from the noise. Returns its length, and the standard normal that it held.

    What matters next is whether the push along it comes early or late. That contrast is a second
    direction, at right angles to the first, and its normal is replaced by the stratified `timing`.
    """
    mass = moment = inertia = along = along_moment = filled(0.0)
    for first in range(0, len(direction), 2):
        time = _time_of(first, direction)
        one, two = load(direction[first]), load(direction[first + 1])
        square, product = one * one + two * two, one * load(noise[first]) + two * load(noise[first + 1])
        mass, moment, inertia = mass + square, moment + time * square, inertia + time * time * square
        along, along_moment = along + product, along_moment + time * product

    centre = moment / mass
    contrast_length = sqrt(inertia - centre * moment + 1e-6 * mass)
    tilt = (timing - (along_moment - centre * along) / contrast_length) / contrast_length
    shift = along / mass + tilt * centre
    for first in range(0, len(direction), 2):
        change = tilt * _time_of(first, direction) - shift
        for row in (first, first + 1):
            store(residual[row], load(noise[row]) + change * load(direction[row]))
    return sqrt(mass), along / sqrt(mass)


@inlined
def _time_of(row: int, direction: Floats) -> float:
    return row * (1 / len(direction))
