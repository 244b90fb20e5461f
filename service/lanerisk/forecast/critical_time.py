"""Finds when each trajectory is in most danger, from a rough forecast of its mean and spread.

The roll-out integrates exactly along the noise that moves the offset at those times. Any times leave it
unbiased, and good ones make it precise, so this pass may take long strides and cut corners.
"""

from typing import NamedTuple

from lanerisk.driver.dynamics import STEP_S, Loop, perceived_state, perceived_step
from lanerisk.driver.state import State
from lanerisk.forecast.tuning import FOCUS, STRIDE_DOUBLINGS, STRIDE_STEPS
from lanerisk.jit.algebra import Matrix, apply, greater, lesser, product, propagate
from lanerisk.jit.decorators import Floats, inlined, kernel
from lanerisk.jit.simd import Simd, filled, load, sqrt, store


class Stride(NamedTuple):
    """`perceived_step`, STRIDE_STEPS times over."""

    loop: Loop
    transition: Matrix
    felt_noise: Matrix


@kernel
def long_stride(loop: Loop) -> Stride:
    transition, felt_noise = perceived_step(loop)
    transition, noise = product(transition, transition), propagate(felt_noise, transition, 1.0, felt_noise)
    for _ in range(STRIDE_DOUBLINGS - 1):
        transition, noise = product(transition, transition), propagate(noise, transition, 1.0, noise)
    return Stride(loop, transition, noise)


@inlined
def _as_simd(covariance: Floats) -> Matrix:
    return (
        (filled(covariance[0, 0]), filled(covariance[0, 1]), filled(covariance[0, 2])),
        (filled(covariance[1, 0]), filled(covariance[1, 1]), filled(covariance[1, 2])),
        (filled(covariance[2, 0]), filled(covariance[2, 1]), filled(covariance[2, 2])),
    )


@kernel
def weigh_critical_times(
    weights: Floats,
    mean: State,
    covariance: Floats,
    stride: Stride,
    eyes_off: Floats,
    noise_scale: Simd,
    limit_m: Simd,
) -> None:
    """Fills weights[stride, slot] with how much the offset in that stride matters."""
    felt = _as_simd(covariance)
    error_yy = error_yh = error_hh = filled(0.0)
    travel_m, power = stride.loop.speed_mps * STEP_S * STRIDE_STEPS, noise_scale * noise_scale
    offset_noise = power * (STRIDE_STEPS * stride.loop.disturbance[0] ** 2)
    heading_noise = power * (STRIDE_STEPS * stride.loop.disturbance[1] ** 2)
    perceived, error_m, error_rad = perceived_state(mean), mean.offset_error_m, mean.heading_error_rad
    worst = filled(1e9)
    for index in range(len(weights)):
        still_off = filled(1.0)
        for step in range(index * STRIDE_STEPS + 1, min((index + 1) * STRIDE_STEPS + 1, len(eyes_off))):
            still_off = still_off * load(eyes_off[step])
        (y, heading, steering), error_m = apply(stride.transition, perceived), error_m + travel_m * error_rad
        offset = mean.preferred_offset_m + y + error_m
        perceived = y + (1.0 - still_off) * error_m, heading + (1.0 - still_off) * error_rad, steering
        error_m, error_rad = still_off * error_m, still_off * error_rad
        felt = propagate(felt, stride.transition, power, stride.felt_noise)
        error_yy = error_yy + travel_m * (2.0 * error_yh + travel_m * error_hh) + offset_noise
        error_yh = error_yh + travel_m * (error_hh + 0.5 * heading_noise)
        error_hh = error_hh + heading_noise

        safety = (limit_m - greater(offset, 0.0 - offset)) / sqrt(felt[0][0] + error_yy + 1e-8)
        store(weights[index], safety)
        worst = lesser(worst, safety)

        kept = still_off * still_off
        seen = 1.0 - kept
        yy, yh, hh = felt[0][0] + seen * error_yy, felt[0][1] + seen * error_yh, felt[1][1] + seen * error_hh
        felt = (yy, yh, felt[0][2]), (yh, hh, felt[1][2]), felt[2]
        error_yy, error_yh, error_hh = kept * error_yy, kept * error_yh, kept * error_hh

    for index in range(len(weights)):
        weight = 1.0 / (1.0 + FOCUS * lesser(load(weights[index]) - worst, 10.0))
        for _ in range(3):  # its eighth power stands in for an exponential
            weight = weight * weight
        store(weights[index], weight)
