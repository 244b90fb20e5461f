"""Conditional Monte Carlo (Rao-Blackwellisation): a hundred trajectories that count for thousands.

Each trajectory draws its glances and its noise. The part of that noise which most moves the car at its
most dangerous time is then replaced by one standard normal ξ. The offset is linear in ξ, so staying in
lane is an interval of ξ, and the trajectory contributes an exact probability instead of 0 or 1.
"""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.driver.bank import MEMBERS
from lanerisk.driver.dynamics import AT_REST, NO_SHOCKS, STEPS_PER_S, Loop, look, step
from lanerisk.driver.policy import Policy
from lanerisk.driver.state import DRIVER_STATE_SIZE, LANE_WIDTH, State
from lanerisk.forecast.adjoint import Split, shock_row, split_noise
from lanerisk.forecast.critical_time import long_stride, weigh_critical_times
from lanerisk.forecast.drivers import draw_lapses, draw_members, tabulate_members
from lanerisk.forecast.glances import DWELL_KINDS, draw_glances, tabulate_survival
from lanerisk.forecast.importance_sampling import (
    ImportanceSampling,
    draw_noise_scales,
    new_importance_sampling,
    weighted_mean,
)
from lanerisk.forecast.qmc import (
    TIMING,
    WIDTH,
    Qmc,
    aligned,
    lattice_error,
    lattice_normals,
    new_qmc,
    shift_lattice,
    window_start,
)
from lanerisk.forecast.safe_interval import SafeInterval, count_losses, narrow, new_tally, whole_line
from lanerisk.forecast.tuning import BLOCK_STEPS, STRIDE_STEPS
from lanerisk.forecast.types import Forecast, InitialState
from lanerisk.jit.algebra import greater
from lanerisk.jit.decorators import Floats, inlined, kernel
from lanerisk.jit.simd import SIMD_WIDTH, Simd, add_scaled_each, filled, load, load_each, store

PATH_POINTS_PER_S = 2


class Scratch(NamedTuple):
    survival: Floats
    member_survival: Floats
    by_width: Floats
    """How far each variable moves with one standard deviation of the lane's width."""
    spread: Floats
    """The Cholesky factor of the starting covariance, given that width."""
    mean: Floats
    """[variable, slot]"""
    start: Floats
    eyes_off: Floats
    weights: Floats
    direction: Floats
    """[row of noise, slot]"""
    per_m: Floats
    """[step, slot]: how much of the direction moves the offset by a metre."""


class Rollout(NamedTuple):
    """Memory for a roll-out, and its outcome by trajectory. Those after `trajectories` are attentive."""

    trajectories: int
    qmc: Qmc
    importance: ImportanceSampling
    scratch: Scratch
    weights: Floats
    departed: Floats
    """[second, trajectory]"""
    departed_left: Floats
    offsets_m: Floats
    """[point of the path, trajectory]"""


def new_rollout(policy: Policy, trajectories: int, horizon_s: float, seed: int) -> Rollout:
    steps = round(horizon_s * STEPS_PER_S)
    # Attentive trajectories share one gaze, so a quarter as many reach the same precision.
    slots = math.ceil(1.25 * trajectories / SIMD_WIDTH) * SIMD_WIDTH
    blocks = math.ceil(steps / BLOCK_STEPS)
    scratch = Scratch(
        survival=aligned(
            policy.on_road_next.shape[1], DWELL_KINDS, math.ceil(steps / SIMD_WIDTH) * SIMD_WIDTH
        ),
        member_survival=aligned(math.ceil(MEMBERS / SIMD_WIDTH) * SIMD_WIDTH),
        by_width=np.zeros(DRIVER_STATE_SIZE),
        mean=aligned(DRIVER_STATE_SIZE, SIMD_WIDTH),
        spread=np.zeros((DRIVER_STATE_SIZE, DRIVER_STATE_SIZE)),
        start=aligned(DRIVER_STATE_SIZE, SIMD_WIDTH),
        eyes_off=aligned(steps + 1, SIMD_WIDTH),
        weights=aligned(math.ceil(steps / STRIDE_STEPS), SIMD_WIDTH),
        direction=aligned(shock_row(blocks), SIMD_WIDTH),
        per_m=aligned(blocks * BLOCK_STEPS, SIMD_WIDTH),
    )
    qmc = new_qmc(seed, trajectories, steps, shock_row(blocks * BLOCK_STEPS))
    return Rollout(
        trajectories,
        qmc,
        new_importance_sampling(),
        scratch,
        weights=np.zeros(slots),
        departed=aligned(math.ceil(steps / STEPS_PER_S), slots),
        departed_left=aligned(slots),
        offsets_m=aligned((steps + 1) * PATH_POINTS_PER_S // STEPS_PER_S, slots),
    )


@kernel
def forecast(rollout: Rollout, policy: Policy, initial: InitialState, cycle: int) -> Forecast:
    scratch, qmc, steps = rollout.scratch, rollout.qmc, len(rollout.scratch.eyes_off) - 1
    shift_lattice(qmc, cycle)
    tabulate_survival(scratch.survival, policy, initial.loop.speed_mps, initial.attention, steps)
    tabulate_members(scratch.member_survival, initial)
    width_spread_m = _factorise(scratch.spread, scratch.by_width, initial.covariance)
    for first in range(0, len(rollout.departed_left), SIMD_WIDTH):
        count, row = rollout.trajectories - first, scratch.start[0]
        width = lattice_normals(qmc, first, WIDTH, row) if width_spread_m else filled(0.0)
        limit_m = greater(initial.limit_m + width_spread_m / 2 * width, filled(0.0))
        for variable in range(DRIVER_STATE_SIZE):
            store(scratch.mean[variable], initial.mean[variable] + scratch.by_width[variable] * width)
        loop, noise_scale = draw_members(
            scratch.mean, scratch.start, scratch.member_survival, initial, qmc, first
        )
        noise_scale = noise_scale * draw_noise_scales(
            rollout.weights, row, rollout.importance, qmc, first, initial.noise_spread
        )
        draw_glances(scratch.eyes_off, scratch.survival, initial.attention, qmc, first, count)
        if initial.effort.lapse_chance:
            draw_lapses(scratch.mean, scratch.eyes_off, row, initial, qmc, first, count)

        noise = qmc.pool[window_start(qmc, cycle, first) :]
        mean = look(load_each(AT_REST, scratch.mean), load(scratch.eyes_off[0]))
        weigh_critical_times(
            scratch.weights,
            mean,
            initial.covariance,
            long_stride(loop),
            scratch.eyes_off,
            noise_scale,
            limit_m,
        )
        timing = lattice_normals(qmc, first, TIMING, row)
        split = split_noise(
            scratch.direction,
            noise,
            scratch.weights,
            scratch.eyes_off,
            scratch.spread,
            loop,
            noise_scale,
            timing,
        )
        _respond(scratch, loop, noise_scale, noise)
        _integrate(rollout, loop, limit_m, first, noise_scale, noise, split)
    return _summarise(rollout)


@kernel
def _factorise(factor: Floats, by_width: Floats, covariance: Floats) -> float:
    """Cholesky's method, with a zero column for each variable that is known exactly.

    The lane's width comes first, and its standard deviation is returned.
    """
    width_spread_m = math.sqrt(max(covariance[LANE_WIDTH, LANE_WIDTH], 0.0))
    for row in range(DRIVER_STATE_SIZE):
        by_width[row] = covariance[row, LANE_WIDTH] / width_spread_m if width_spread_m else 0.0
    for column in range(DRIVER_STATE_SIZE):
        for row in range(column, DRIVER_STATE_SIZE):
            rest = covariance[row, column] - by_width[row] * by_width[column]
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            if row == column:
                factor[row, column] = math.sqrt(rest) if rest > 1e-16 else 0.0
            else:
                factor[row, column] = rest / factor[column, column] if factor[column, column] else 0.0
    return width_spread_m


@inlined
def _start(scratch: Scratch, mean_share: float, noise: Floats, direction_share: Simd) -> State:
    """From mean_share · (the mean and the noise) + direction_share · the direction."""
    for row in range(DRIVER_STATE_SIZE):
        value = mean_share * load(scratch.mean[row])
        for column in range(row + 1):
            normal = mean_share * load(noise[column]) + direction_share * load(scratch.direction[column])
            value = value + scratch.spread[row, column] * normal
        store(scratch.start[row], value)
    return look(load_each(AT_REST, scratch.start), load(scratch.eyes_off[0]))


@kernel
def _respond(scratch: Scratch, loop: Loop, noise_scale: Simd, noise: Floats) -> None:
    """Runs the response to the direction. Beside the trajectory, it would not fit in the registers."""
    response = _start(scratch, 0.0, noise, filled(1.0))
    for done in range(len(scratch.eyes_off) - 1):
        along = load_each(NO_SHOCKS, scratch.direction[shock_row(done // BLOCK_STEPS) :])
        response = step(response, loop, along, noise_scale, load(scratch.eyes_off[done + 1]))
        store(scratch.per_m[done], 1.0 / response.offset_m)


@kernel
def _integrate(
    rollout: Rollout, loop: Loop, limit_m: Simd, first: int, noise_scale: Simd, noise: Floats, split: Split
) -> None:
    """Runs each trajectory without its noise along the direction, and records its chances."""
    scratch, steps = rollout.scratch, len(rollout.scratch.eyes_off) - 1
    state = _start(scratch, 1.0, noise, split.shift)
    safe, tally = whole_line(), new_tally()
    done, length = 0, split.length
    for point in range((steps * PATH_POINTS_PER_S - 1) // STEPS_PER_S + 1):
        while done < min((point + 1) * STEPS_PER_S // PATH_POINTS_PER_S, steps):
            eyes_off = load(scratch.eyes_off[done + 1])
            shocks = load_each(NO_SHOCKS, noise[shock_row(done) :])
            along = load_each(NO_SHOCKS, scratch.direction[shock_row(done // BLOCK_STEPS) :])
            shocks = add_scaled_each(shocks, split.shift + split.tilt * (done // BLOCK_STEPS + 1), along)
            state = step(state, loop, shocks, noise_scale, eyes_off)
            safe = narrow(safe, state.offset_m, load(scratch.per_m[done]), limit_m)
            done += 1

        slope_m = 1.0 / (load(scratch.per_m[done - 1]) * length)
        tally = count_losses(
            tally, SafeInterval(length * safe.low, length * safe.high), state.offset_m, slope_m
        )
        store(rollout.departed[point // PATH_POINTS_PER_S, first:], tally.below + tally.above)
        if point < len(rollout.offsets_m):
            store(rollout.offsets_m[point, first:], state.offset_m + slope_m * split.drawn)
    store(rollout.departed_left[first:], tally.left)


@kernel
def _summarise(rollout: Rollout) -> Forecast:
    count, departed, weights = rollout.trajectories, rollout.departed[-1], rollout.weights
    p_departure = weighted_mean(departed[:count], weights)
    return Forecast(
        p_departure,
        min(weighted_mean(rollout.departed_left[:count], weights), p_departure),
        lattice_error(rollout.qmc, departed, weights, p_departure, rollout.scratch.start[0]),
        weighted_mean(departed[count:], weights[count:]),
    )
