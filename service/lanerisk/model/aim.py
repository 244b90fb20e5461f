"""Finds when each trajectory is in most danger, from a rough forecast of its mean and spread.

The roll-out integrates exactly along the noise that moves the offset at those times. Any aim leaves it
unbiased, and a good one makes it precise, so this pass may take long strides and cut corners.
"""

from typing import NamedTuple

from lanerisk.model.algebra import Matrix, add_outer, greater, lesser, product, propagate
from lanerisk.model.compiled import Floats, inlined, kernel
from lanerisk.model.dynamics import Loop
from lanerisk.model.pack import Pack, filled, load, sqrt, store
from lanerisk.model.trajectory import State, coast, look, offset_m

STRIDE_STEPS = 8
FOCUS = 0.45
"""How fast a time's weight falls with each standard deviation by which it is safer than the worst."""


class Stride(NamedTuple):
    loop: Loop
    felt_noise: Matrix
    """The covariance that a stride adds to the driver's belief."""


@kernel
def long_stride(loop: Loop) -> Stride:
    zero = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    wheel = 0.0, 0.0, loop.disturbance[2]
    step_noise = add_outer(add_outer(zero, loop.tremor, loop.tremor), wheel, wheel)
    closed, noise = loop.closed, step_noise
    for _ in range(STRIDE_STEPS - 1):
        closed = product(loop.closed, closed)
        noise = propagate(noise, loop.closed, 1.0, step_noise)
    return Stride(Loop(closed, loop.tremor, loop.disturbance, loop.travel_m * STRIDE_STEPS), noise)


@inlined
def _as_packs(covariance: Floats) -> Matrix:
    return (
        (filled(covariance[0, 0]), filled(covariance[0, 1]), filled(covariance[0, 2])),
        (filled(covariance[1, 0]), filled(covariance[1, 1]), filled(covariance[1, 2])),
        (filled(covariance[2, 0]), filled(covariance[2, 1]), filled(covariance[2, 2])),
    )


@kernel
def aim(
    weights: Floats,
    mean: State,
    covariance: Floats,
    stride: Stride,
    blind: Floats,
    level: Pack,
    limit_m: float,
) -> None:
    """Fills weights[stride, place] with how much the offset in that stride matters."""
    felt = _as_packs(covariance)
    gap_yy = gap_yh = gap_hh = filled(0.0)
    travel_m, power = stride.loop.travel_m, level * level
    offset_noise = power * (STRIDE_STEPS * stride.loop.disturbance[0] ** 2)
    heading_noise = power * (STRIDE_STEPS * stride.loop.disturbance[1] ** 2)
    worst = filled(1e9)
    for index in range(len(weights)):
        still_blind = filled(1.0)
        for step in range(index * STRIDE_STEPS + 1, min((index + 1) * STRIDE_STEPS + 1, len(blind))):
            still_blind = still_blind * load(blind[step])
        mean = look(coast(mean, stride.loop), still_blind)
        felt = propagate(felt, stride.loop.closed, power, stride.felt_noise)
        gap_yy = gap_yy + travel_m * (2.0 * gap_yh + travel_m * gap_hh) + offset_noise
        gap_yh = gap_yh + travel_m * (gap_hh + 0.5 * heading_noise)
        gap_hh = gap_hh + heading_noise

        offset = offset_m(mean)
        safety = (limit_m - greater(offset, 0.0 - offset)) / sqrt(felt[0][0] + gap_yy + 1e-8)
        store(weights[index], safety)
        worst = lesser(worst, safety)

        kept = still_blind * still_blind
        seen = 1.0 - kept
        yy, yh, hh = felt[0][0] + seen * gap_yy, felt[0][1] + seen * gap_yh, felt[1][1] + seen * gap_hh
        felt = (yy, yh, felt[0][2]), (yh, hh, felt[1][2]), felt[2]
        gap_yy, gap_yh, gap_hh = kept * gap_yy, kept * gap_yh, kept * gap_hh

    for index in range(len(weights)):
        weight = 1.0 / (1.0 + FOCUS * lesser(load(weights[index]) - worst, 10.0))
        for _ in range(3):  # its eighth power stands in for an exponential
            weight = weight * weight
        store(weights[index], weight)
