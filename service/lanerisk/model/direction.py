"""Splits a trajectory's noise into the one direction that matters most, and the rest.

Noise is a column of rows: first those that draw the start, then SHOCKS_PER_STEP for each step.
"""

from lanerisk.model import trajectory
from lanerisk.model.aim import STRIDE_STEPS
from lanerisk.model.compiled import Floats, inlined, kernel
from lanerisk.model.dynamics import Loop
from lanerisk.model.pack import Pack, filled, load, sqrt, store
from lanerisk.model.trajectory import SHOCKS_PER_STEP, START_SIZE


@kernel
def find_direction(
    direction: Floats, weights: Floats, blind: Floats, spread: Floats, loop: Loop, level: Pack
) -> None:
    """The gradient of the weighted offsets by the noise, in one adjoint pass."""
    gradient = trajectory.at_rest()
    for step in range(len(blind) - 2, -1, -1):
        gradient = trajectory.offset_adjoint(gradient, load(weights[step // STRIDE_STEPS]))
        gradient = trajectory.look_adjoint(gradient, load(blind[step + 1]))
        by_shock = trajectory.shocks_adjoint(gradient, loop)
        for shock in range(SHOCKS_PER_STEP):
            store(direction[trajectory.shock_row(step) + shock], level * by_shock[shock])
        gradient = trajectory.coast_adjoint(gradient, loop)

    trajectory.start_adjoint(trajectory.look_adjoint(gradient, load(blind[0])), direction)
    for column in range(START_SIZE):  # times the transpose of `spread`, which is triangular, so in place
        component = filled(0.0)
        for variable in range(column, START_SIZE):
            component = component + spread[variable, column] * load(direction[variable])
        store(direction[column], component)


@kernel
def split_noise(residual: Floats, direction: Floats, noise: Floats, timing: Pack) -> tuple[Pack, Pack]:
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
