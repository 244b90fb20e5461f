"""The probability of leaving the lane, from a hundred trajectories that count for thousands.

Each trajectory draws its glances and its noise. The part of that noise which most moves the car at its
most dangerous time is then replaced by one standard normal ξ. The offset is linear in ξ, so staying in
lane is an interval of ξ, and the trajectory contributes an exact probability instead of 0 or 1.
"""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.model.aim import STRIDE_STEPS, aim, long_stride
from lanerisk.model.chance import (
    TIMING,
    Chance,
    aligned,
    lattice_normals,
    new_chance,
    shift_lattice,
    window_start,
)
from lanerisk.model.compiled import Floats, inlined, kernel
from lanerisk.model.direction import find_direction, split_noise
from lanerisk.model.dynamics import STEPS_PER_S, Loop
from lanerisk.model.glances import SPELL_KINDS, Attention, draw_glances, tabulate_spells
from lanerisk.model.interval import Interval, count_losses, narrow, new_tally, whole_line
from lanerisk.model.pack import WIDTH, Pack, filled, load, store
from lanerisk.model.policy import Policy
from lanerisk.model.tails import Tails, draw_levels, new_tails, weighted_mean
from lanerisk.model.trajectory import START_SIZE, State, advance, from_start, look, offset_m, shock_row

PATH_POINTS_PER_S = 2


class Situation(NamedTuple):
    mean: Floats
    """The first START_SIZE entries, and that corner of the covariance, are where trajectories start."""
    covariance: Floats
    loop: Loop
    attention: Attention
    level: float
    """The median factor on the driver's noise. Over trajectories, its logarithm has `level_spread`."""
    level_spread: float
    speed_mps: float
    limit_m: float
    """The offset at which a side of the car is on a marking."""


class Scratch(NamedTuple):
    lasting: Floats
    spread: Floats
    """The Cholesky factor of the starting covariance."""
    start: Floats
    blind: Floats
    weights: Floats
    direction: Floats
    residual: Floats


class Rollout(NamedTuple):
    """Memory for a roll-out, and its outcome by trajectory. Those after `trajectories` are attentive."""

    trajectories: int
    chance: Chance
    tails: Tails
    scratch: Scratch
    weights: Floats
    departed: Floats
    """[second, trajectory]"""
    departed_left: Floats
    offsets_m: Floats
    """[point of the path, trajectory]"""


class Forecast(NamedTuple):
    p_departure: float
    p_left: float
    p_error: float
    p_if_attentive: float


def new_rollout(policy: Policy, trajectories: int, horizon_s: float, seed: int) -> Rollout:
    steps = round(horizon_s * STEPS_PER_S)
    # Attentive trajectories share one gaze, so a quarter as many reach the same precision.
    places = math.ceil(1.25 * trajectories / WIDTH) * WIDTH
    noise_rows = shock_row(steps)
    scratch = Scratch(
        lasting=aligned(policy.on_road_next.shape[1], SPELL_KINDS, math.ceil(steps / WIDTH) * WIDTH),
        spread=np.zeros((START_SIZE, START_SIZE)),
        start=aligned(START_SIZE, WIDTH),
        blind=aligned(steps + 1, WIDTH),
        weights=aligned(math.ceil(steps / STRIDE_STEPS), WIDTH),
        direction=aligned(noise_rows, WIDTH),
        residual=aligned(noise_rows, WIDTH),
    )
    chance = new_chance(seed, trajectories, steps, noise_rows)
    return Rollout(
        trajectories,
        chance,
        new_tails(chance, trajectories),
        scratch,
        weights=np.zeros(places),
        departed=aligned(math.ceil(steps / STEPS_PER_S), places),
        departed_left=aligned(places),
        offsets_m=aligned((steps + 1) * PATH_POINTS_PER_S // STEPS_PER_S, places),
    )


@kernel
def forecast(rollout: Rollout, policy: Policy, situation: Situation, cycle: int) -> Forecast:
    scratch, steps = rollout.scratch, len(rollout.scratch.blind) - 1
    shift_lattice(rollout.chance, cycle)
    tabulate_spells(scratch.lasting, policy, situation.speed_mps, situation.attention, steps)
    _factorise(scratch.spread, situation.covariance)
    stride = long_stride(situation.loop)
    for first in range(0, len(rollout.departed_left), WIDTH):
        count = rollout.trajectories - first
        draw_glances(scratch.blind, scratch.lasting, situation.attention, rollout.chance, first, count)
        level = situation.level * draw_levels(
            rollout.weights, scratch.start[0], rollout.tails, rollout.chance, first, situation.level_spread
        )
        noise = rollout.chance.pool[window_start(rollout.chance, cycle, first) :]
        mean = _start(scratch, situation.mean, 1.0, noise, 0.0)
        aim(scratch.weights, mean, situation.covariance, stride, scratch.blind, level, situation.limit_m)
        find_direction(
            scratch.direction, scratch.weights, scratch.blind, scratch.spread, situation.loop, level
        )
        timing = lattice_normals(rollout.chance, first, TIMING, scratch.start[0])
        length, drawn = split_noise(scratch.residual, scratch.direction, noise, timing)
        _integrate(rollout, situation, first, level, length, drawn)
    return _summarise(rollout)


@kernel
def _factorise(factor: Floats, covariance: Floats) -> None:
    """Cholesky's method, with a zero column for each variable that is known exactly."""
    for column in range(START_SIZE):
        for row in range(column, START_SIZE):
            rest = covariance[row, column]
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            if row == column:
                factor[row, column] = math.sqrt(rest) if rest > 1e-16 else 0.0
            else:
                factor[row, column] = rest / factor[column, column] if factor[column, column] else 0.0


@kernel
def _start(scratch: Scratch, mean: Floats, mean_share: float, noise: Floats, noise_share: float) -> State:
    for row in range(START_SIZE):
        scatter = filled(0.0)
        for column in range(row + 1):
            scatter = scatter + scratch.spread[row, column] * load(noise[column])
        store(scratch.start[row], mean_share * mean[row] + noise_share * scatter)
    return look(from_start(scratch.start), load(scratch.blind[0]))


@kernel
def _integrate(
    rollout: Rollout, situation: Situation, first: int, level: Pack, length: Pack, drawn: Pack
) -> None:
    """Runs each trajectory and its response to the direction side by side, and records its chances."""
    scratch, loop = rollout.scratch, situation.loop
    steps, limit_m = len(scratch.blind) - 1, max(situation.limit_m, 0.0)
    state = _start(scratch, situation.mean, 1.0, scratch.residual, 1.0)
    response = _start(scratch, situation.mean, 0.0, scratch.direction, 1.0)
    safe, tally = whole_line(), new_tally()
    step = 0
    for point in range((steps * PATH_POINTS_PER_S - 1) // STEPS_PER_S + 1):
        while step < min((point + 1) * STEPS_PER_S // PATH_POINTS_PER_S, steps):
            blind = load(scratch.blind[step + 1])
            state = advance(state, loop, scratch.residual, step, level, blind)
            response = advance(response, loop, scratch.direction, step, level, blind)
            safe = narrow(safe, offset_m(state), offset_m(response), limit_m)
            step += 1

        slope_m = offset_m(response) / length
        tally = count_losses(tally, Interval(length * safe.low, length * safe.high), offset_m(state), slope_m)
        store(rollout.departed[point // PATH_POINTS_PER_S, first:], tally.below + tally.above)
        if point < len(rollout.offsets_m):
            store(rollout.offsets_m[point, first:], offset_m(state) + slope_m * drawn)
    store(rollout.departed_left[first:], tally.left)


@kernel
def _summarise(rollout: Rollout) -> Forecast:
    count, departed, weights = rollout.trajectories, rollout.departed[-1], rollout.weights
    p_departure = weighted_mean(departed[:count], weights)
    # One trajectory on, the gaze is nearly the same; `neighbour` on, the level. The mixed difference
    # therefore holds only what stratifying the two leaves.
    scatter = 0.0
    for index in range(1, count):
        other = (index + rollout.tails.neighbour) % count
        if other > 0:
            scatter += (_step(rollout, index, p_departure) - _step(rollout, other, p_departure)) ** 2
    return Forecast(
        p_departure,
        min(weighted_mean(rollout.departed_left[:count], weights), p_departure),
        math.sqrt(scatter / (4 * count * (count - 2))),
        weighted_mean(departed[count:], weights[count:]),
    )


@inlined
def _step(rollout: Rollout, index: int, mean: float) -> float:
    """How much more this trajectory adds to the estimate's error than the one before."""
    weights, departed = rollout.weights, rollout.departed[-1]
    return weights[index] * (departed[index] - mean) - weights[index - 1] * (departed[index - 1] - mean)
