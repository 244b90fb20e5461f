"""Draws each trajectory's driver: a member of the bank, and how hard it corrects, if at all."""

import math

from lanerisk.driver.bank import with_gains
from lanerisk.driver.dynamics import Loop, Steering
from lanerisk.driver.state import HEADING, HEADING_ERROR, OFFSET, OFFSET_ERROR, PREFERRED_OFFSET
from lanerisk.forecast.qmc import EFFORT, MEMBER, Qmc, count_above, uniform
from lanerisk.forecast.types import InitialState
from lanerisk.jit.decorators import Floats, kernel
from lanerisk.jit.simd import SIMD_WIDTH, Simd, filled, load, store, where_less


@kernel
def tabulate_members(survival: Floats, initial: InitialState) -> None:
    """Fills survival[n] with the weight of the members after the nth."""
    rest = 0.0
    for index in range(len(initial.drivers) - 1, -1, -1):
        survival[index] = rest
        rest += initial.drivers[index].weight


@kernel
def draw_members(
    mean: Floats, rows: Floats, survival: Floats, initial: InitialState, qmc: Qmc, first: int
) -> tuple[Loop, Simd]:
    """Sets each slot's preferred offset in `mean`. Returns the slots' loops and noise scales."""
    loop = initial.loop
    if not len(initial.drivers):
        gains, motor_noise_radps = loop.steering
        steering = Steering((filled(gains[0]), filled(gains[1]), filled(gains[2])), motor_noise_radps)
        return Loop(loop.speed_mps, loop.steering_gain, steering, loop.disturbance), filled(1.0)
    for slot in range(SIMD_WIDTH):
        driver = initial.drivers[count_above(survival, uniform(qmc, first + slot, MEMBER))]
        factor = 1 + initial.effort.urgency * uniform(qmc, first + slot, EFFORT) ** 2
        rows[0, slot], rows[1, slot] = factor * driver.gains[0], factor * driver.gains[1]
        rows[2, slot] = driver.gains[2]
        rows[3, slot], mean[PREFERRED_OFFSET, slot] = driver.noise_scale, driver.preferred_m
    return with_gains(loop, (load(rows[0]), load(rows[1]), load(rows[2]))), load(rows[3])


@kernel
def draw_lapses(
    mean: Floats, eyes_off: Floats, row: Floats, initial: InitialState, qmc: Qmc, first: int, count: int
) -> None:
    """A lapse is one more spell without sight, which starts with the driver taking the car to be on course.

    So the trajectory stays linear in its noise. Slots after `count` are attentive, and have none.
    """
    store(row, filled(0.0))
    for slot in range(min(count, SIMD_WIDTH)):
        quantile = uniform(qmc, first + slot, EFFORT) + 1e-12
        if quantile < initial.effort.lapse_chance:
            row[slot] = 1 + initial.effort.lapse_steps * math.log(initial.effort.lapse_chance / quantile)
            mean[OFFSET_ERROR, slot] = mean[OFFSET, slot] - mean[PREFERRED_OFFSET, slot]
            mean[HEADING_ERROR, slot] = mean[HEADING, slot]
    steps = load(row)
    for step in range(len(eyes_off)):
        store(eyes_off[step], where_less(step + 0.5, steps, 1.0, load(eyes_off[step])))
