"""One step of a trajectory, and its adjoint. Given its glances, a trajectory is linear in its noise."""

from typing import NamedTuple, TypeAlias

from lanerisk.model.algebra import Vector, add_scaled, apply, dot, transposed
from lanerisk.model.compiled import Floats, inlined
from lanerisk.model.dynamics import Loop
from lanerisk.model.pack import Pack, filled, load, store

OFFSET, HEADING, STEERING, GAP_OFFSET, GAP_HEADING, PREFERRED_OFFSET = range(6)
START_SIZE = 6
"""The variables above are where a trajectory starts. The gap is the truth less the driver's belief."""

Shocks: TypeAlias = tuple[Pack, Pack, Pack, Pack]
"""One step's noise in standard deviations: on the steering rate, then on y, φ and α."""
SHOCKS_PER_STEP = 4


class State(NamedTuple):
    belief: Vector
    """Where the driver thinks that the car is, with the offset counted from the preferred one."""
    gap_m: Pack
    gap_rad: Pack
    preferred_m: Pack


@inlined
def at_rest() -> State:
    zero = filled(0.0)
    return State((zero, zero, zero), zero, zero, zero)


@inlined
def from_start(start: Floats) -> State:
    gap_m, gap_rad = load(start[GAP_OFFSET]), load(start[GAP_HEADING])
    preferred_m = load(start[PREFERRED_OFFSET])
    belief = load(start[OFFSET]) - gap_m - preferred_m, load(start[HEADING]) - gap_rad, load(start[STEERING])
    return State(belief, gap_m, gap_rad, preferred_m)


@inlined
def offset_m(state: State) -> Pack:
    return state.preferred_m + state.belief[0] + state.gap_m


@inlined
def look(state: State, blind: Pack) -> State:
    """A look at the road (`blind` = 0) moves the gap into the belief."""
    seen = 1.0 - blind
    belief = state.belief[0] + seen * state.gap_m, state.belief[1] + seen * state.gap_rad, state.belief[2]
    return State(belief, blind * state.gap_m, blind * state.gap_rad, state.preferred_m)


@inlined
def coast(state: State, loop: Loop) -> State:
    gap_m = state.gap_m + loop.travel_m * state.gap_rad
    return State(apply(loop.closed, state.belief), gap_m, state.gap_rad, state.preferred_m)


@inlined
def disturb(state: State, loop: Loop, shocks: Shocks) -> State:
    """The driver feels the wheel, so its noise enters the belief. The rest widens the gap."""
    y, heading, steering = add_scaled(state.belief, shocks[0], loop.tremor)
    return State(
        (y, heading, steering + loop.disturbance[2] * shocks[3]),
        state.gap_m + loop.disturbance[0] * shocks[1],
        state.gap_rad + loop.disturbance[1] * shocks[2],
        state.preferred_m,
    )


@inlined
def shock_row(step: int) -> int:
    return START_SIZE + step * SHOCKS_PER_STEP


@inlined
def advance(state: State, loop: Loop, noise: Floats, step: int, level: Pack, blind: Pack) -> State:
    row = shock_row(step)
    rate, y, heading, wheel = (
        load(noise[row]),
        load(noise[row + 1]),
        load(noise[row + 2]),
        load(noise[row + 3]),
    )
    return look(
        disturb(coast(state, loop), loop, (level * rate, level * y, level * heading, level * wheel)), blind
    )


# The adjoints. Each takes the gradient of some target by a function's result to that by its argument.


@inlined
def offset_adjoint(gradient: State, weight: Pack) -> State:
    belief = gradient.belief[0] + weight, gradient.belief[1], gradient.belief[2]
    return State(belief, gradient.gap_m + weight, gradient.gap_rad, gradient.preferred_m + weight)


@inlined
def look_adjoint(gradient: State, blind: Pack) -> State:
    seen = 1.0 - blind
    gap_m = blind * gradient.gap_m + seen * gradient.belief[0]
    gap_rad = blind * gradient.gap_rad + seen * gradient.belief[1]
    return State(gradient.belief, gap_m, gap_rad, gradient.preferred_m)


@inlined
def coast_adjoint(gradient: State, loop: Loop) -> State:
    gap_rad = gradient.gap_rad + loop.travel_m * gradient.gap_m
    return State(
        apply(transposed(loop.closed), gradient.belief), gradient.gap_m, gap_rad, gradient.preferred_m
    )


@inlined
def shocks_adjoint(gradient: State, loop: Loop) -> Shocks:
    return (
        dot(loop.tremor, gradient.belief),
        loop.disturbance[0] * gradient.gap_m,
        loop.disturbance[1] * gradient.gap_rad,
        loop.disturbance[2] * gradient.belief[2],
    )


@inlined
def start_adjoint(gradient: State, by_start: Floats) -> None:
    store(by_start[OFFSET], gradient.belief[0])
    store(by_start[HEADING], gradient.belief[1])
    store(by_start[STEERING], gradient.belief[2])
    store(by_start[GAP_OFFSET], gradient.gap_m - gradient.belief[0])
    store(by_start[GAP_HEADING], gradient.gap_rad - gradient.belief[1])
    store(by_start[PREFERRED_OFFSET], gradient.preferred_m - gradient.belief[0])
