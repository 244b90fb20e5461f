"""When a driver looks away, and for how long. Run with a table of glances, it prints their habits."""

import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from lanerisk.samples import Gaze
from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.catalogue import SHIPPED
from lanerisk_lab.world.cars import STEPS_PER_S

COUNTED_STEPS = 30
"""Longer glances are so rare that they share one chance of ending."""


class Habits(msgspec.Struct):
    leave_chance: float
    """For each step on the road."""
    return_chances: list[float]
    """After each step of a glance."""
    regions: dict[str, float]


def shipped_habits() -> Habits:
    return msgspec.json.decode((SHIPPED / "glances.json").read_bytes(), type=Habits)


def draw_gaze(habits: Habits, steps: int, generator: np.random.Generator) -> Array:
    """[step]: codes of Gaze."""

    def codes() -> Iterator[Gaze]:
        shares = np.array(list(habits.regions.values()))
        while True:
            yield from [Gaze.ROAD] * generator.geometric(habits.leave_chance)
            region = list(habits.regions)[generator.choice(len(shares), p=shares / shares.sum())]
            chances = habits.return_chances
            yield (code := Gaze[region.upper()])
            while generator.random() > chances[0]:
                chances = chances[1:] or chances
                yield code

    return np.fromiter(codes(), int, steps)


def count_habits(path: Path) -> Habits:
    """Kaplan and Meier's estimate, since an epoch's end cuts the long glances short most often."""
    rows = pd.read_csv(path)
    rows["kind"] = rows.gaze.where(rows.gaze.isin(["road", "unknown"]), "away")
    spells = rows.groupby(((rows.kind != rows.kind.shift()) | (rows.epoch.diff() != 0)).cumsum()).agg(
        epoch=("epoch", "first"),
        kind=("kind", "first"),
        region=("gaze", "first"),
        seconds=("duration_s", "sum"),
    )
    before, after = (spells.groupby("epoch").kind.shift(by) for by in (1, -1))
    steps = (spells.seconds * STEPS_PER_S).round()
    is_glance = (spells.kind == "away") & (before == "road")
    # The last step of a spell that was cut says nothing of what came next.
    watched, is_ended = (steps - (after.isna() | (after == "unknown")))[is_glance], after[is_glance] == "road"
    chances = [(is_ended & (watched == n)).sum() / (watched >= n).sum() for n in range(1, COUNTED_STEPS)]
    last = (is_ended & (watched >= COUNTED_STEPS)).sum() / (watched - COUNTED_STEPS + 1).clip(lower=0).sum()
    return Habits(
        round(float(is_glance.sum() / (steps - (after != "away"))[spells.kind == "road"].sum()), 5),
        np.round([*chances, last], 4).tolist(),
        spells.region[is_glance].value_counts(normalize=True).round(4).to_dict(),
    )


if __name__ == "__main__":
    print(msgspec.json.format(msgspec.json.encode(count_habits(Path(sys.argv[1])))).decode())
