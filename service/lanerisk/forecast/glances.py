"""Draws when each trajectory's driver looks away. Gaze does not depend on the car's state."""

from lanerisk.driver.policy import Policy, on_road_next_at
from lanerisk.forecast.qmc import Qmc, count_above, switch_dimension, uniform
from lanerisk.forecast.types import GAZE_NOT_KNOWN, Attention
from lanerisk.jit.decorators import Floats, inlined, kernel
from lanerisk.jit.simd import SIMD_WIDTH, filled, load, store

LOOK, NEW_GLANCE, PRESENT_GLANCE = range(3)
DWELL_KINDS = 3


@kernel
def tabulate_survival(
    survival: Floats, policy: Policy, speed_mps: float, attention: Attention, steps: int
) -> None:
    """Fills survival[mode, kind, n] with the chance that such a dwell lasts over n more steps."""
    present_steps = max(attention.eyes_off_steps, 1)
    for mode in range(len(survival)):
        stay_on_road = on_road_next_at(policy, speed_mps, mode, 0)
        look = new = present = 1.0
        for step in range(steps):
            look *= stay_on_road
            new *= 1 - on_road_next_at(policy, speed_mps, mode, 1 + step)
            present *= 1 - on_road_next_at(policy, speed_mps, mode, present_steps + step)
            survival[mode, LOOK, step] = look
            survival[mode, NEW_GLANCE, step] = new
            survival[mode, PRESENT_GLANCE, step] = present


@inlined
def _pick(chance: float, quantile: float) -> tuple[bool, float]:
    """Decides an event, and returns what is left of the quantile, uniform again."""
    if quantile < chance:
        return True, quantile / chance
    return False, (quantile - chance) / (1 - chance)


@inlined
def _dwell_steps(survival: Floats, quantile: float, most: int) -> int:
    """Every trajectory's last dwell outlasts the horizon, and needs no counting."""
    return most if quantile < survival[most - 1] else count_above(survival, quantile)


@kernel
def _share_of_time_away(survival: Floats) -> float:
    glance_steps = 1.0
    for chance in survival[NEW_GLANCE]:
        glance_steps += chance
    away_per_look_step = glance_steps * (1 - survival[LOOK, 0])
    return away_per_look_step / (1 + away_per_look_step)


@kernel
def draw_glances(
    eyes_off: Floats, survival: Floats, attention: Attention, chance: Qmc, first: int, count: int
) -> None:
    """Fills eyes_off[step, slot] with 1 where the eyes are off the road, for `count` trajectories.

    The rest of the SIMD vector watches the road. The lattice's first dimension stratifies the mode and the
    first switch, which matter most.
    """
    for step in range(len(eyes_off)):
        store(eyes_off[step], filled(0.0))
    for slot in range(min(count, SIMD_WIDTH)):
        quantile = uniform(chance, first + slot, switch_dimension(0))
        mode = 0
        while mode < len(survival) - 1 and quantile >= attention.mode_chances[mode]:
            quantile -= attention.mode_chances[mode]
            mode += 1
        quantile = min(quantile / attention.mode_chances[mode], 1 - 1e-12)
        away = attention.eyes_off_steps > 0
        if attention.eyes_off_steps == GAZE_NOT_KNOWN:
            away, quantile = _pick(_share_of_time_away(survival[mode]), quantile)

        eyes_off[0, slot] = away
        step = 1 + _dwell_steps(survival[mode, PRESENT_GLANCE if away else LOOK], quantile, len(eyes_off) - 1)
        switches = 0
        while step < len(eyes_off):
            away = not away
            switches += 1
            eyes_off[step, slot] = 1.0 if away else -1.0
            quantile = uniform(chance, first + slot, switch_dimension(switches))
            step += 1 + _dwell_steps(
                survival[mode, NEW_GLANCE if away else LOOK], quantile, len(eyes_off) - step
            )
    so_far = filled(0.0)
    for step in range(len(eyes_off)):
        so_far = so_far + load(eyes_off[step])
        store(eyes_off[step], so_far)
