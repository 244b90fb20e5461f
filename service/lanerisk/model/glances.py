"""Draws when each trajectory's driver looks away. Gaze does not depend on the car's state."""

from typing import NamedTuple

from lanerisk.model.chance import Chance, switch_dimension, uniform
from lanerisk.model.compiled import Floats, inlined, kernel
from lanerisk.model.pack import WIDTH, filled, load, store, total, where_less
from lanerisk.model.policy import Policy, on_road_next_at

GAZE_NOT_KNOWN = -1
LOOK, NEW_GLANCE, PRESENT_GLANCE = range(3)
SPELL_KINDS = 3


class Attention(NamedTuple):
    """What is known of the driver's gaze now."""

    eyes_off_steps: int
    """0 on the road, or GAZE_NOT_KNOWN."""
    mode_chances: Floats


@kernel
def tabulate_spells(
    lasting: Floats, policy: Policy, speed_mps: float, attention: Attention, steps: int
) -> None:
    """Fills lasting[mode, kind, n] with the chance that such a spell lasts over n more steps."""
    present_steps = max(attention.eyes_off_steps, 1)
    for mode in range(len(lasting)):
        stay_on_road = on_road_next_at(policy, speed_mps, mode, 0)
        look = new = present = 1.0
        for step in range(steps):
            look *= stay_on_road
            new *= 1 - on_road_next_at(policy, speed_mps, mode, 1 + step)
            present *= 1 - on_road_next_at(policy, speed_mps, mode, present_steps + step)
            lasting[mode, LOOK, step] = look
            lasting[mode, NEW_GLANCE, step] = new
            lasting[mode, PRESENT_GLANCE, step] = present


@inlined
def _further_steps(lasting: Floats, quantile: float) -> int:
    """Inverts a falling row by counting, which beats a bisection's mispredicted branches."""
    above = filled(0.0)
    for first in range(0, len(lasting), WIDTH):
        above = above + where_less(quantile, load(lasting[first:]), 1.0, 0.0)
    return int(total(above))


@inlined
def _pick(chance: float, quantile: float) -> tuple[bool, float]:
    """Decides an event, and returns what is left of the quantile, uniform again."""
    if quantile < chance:
        return True, quantile / chance
    return False, (quantile - chance) / (1 - chance)


@kernel
def _share_of_time_away(lasting: Floats) -> float:
    glance_steps = 1.0
    for chance in lasting[NEW_GLANCE]:
        glance_steps += chance
    away_per_look_step = glance_steps * (1 - lasting[LOOK, 0])
    return away_per_look_step / (1 + away_per_look_step)


@kernel
def draw_glances(
    blind: Floats, lasting: Floats, attention: Attention, chance: Chance, first: int, count: int
) -> None:
    """Fills blind[step, place] with 1 where the eyes are off the road, for `count` trajectories.

    The rest of the pack watches the road. The lattice's first dimension stratifies the mode and the
    first switch, which matter most.
    """
    for step in range(len(blind)):
        store(blind[step], filled(0.0))
    for place in range(min(count, WIDTH)):
        quantile = uniform(chance, first + place, switch_dimension(0))
        mode = 0
        while mode < len(lasting) - 1 and quantile >= attention.mode_chances[mode]:
            quantile -= attention.mode_chances[mode]
            mode += 1
        quantile = min(quantile / attention.mode_chances[mode], 1 - 1e-12)
        away = attention.eyes_off_steps > 0
        if attention.eyes_off_steps == GAZE_NOT_KNOWN:
            away, quantile = _pick(_share_of_time_away(lasting[mode]), quantile)

        blind[0, place] = away
        step = 1 + _further_steps(lasting[mode, PRESENT_GLANCE if away else LOOK], quantile)
        switches = 0
        while step < len(blind):
            away = not away
            switches += 1
            blind[step, place] = 1.0 if away else -1.0
            quantile = uniform(chance, first + place, switch_dimension(switches))
            step += 1 + _further_steps(lasting[mode, NEW_GLANCE if away else LOOK], quantile)
    so_far = filled(0.0)
    for step in range(len(blind)):
        so_far = so_far + load(blind[step])
        store(blind[step], so_far)
