"""Scores the shipped model on simulated drivers, with every sensor. Arguments name the drivers to run."""

import sys
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np
from rich.console import Console

from lanerisk.config import Config
from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import tabulate
from lanerisk.samples import Gaze
from lanerisk.setup import Setup
from lanerisk.study.drives import Drive
from lanerisk.study.scoring.evaluation import Evaluation, evaluate
from lanerisk.study.scoring.rivals import OURS
from lanerisk.study.scoring.tables import describe
from lanerisk.study.simulation.driver import Runs, TwoPoint, draw_disturbances, model_drive, steer
from lanerisk.study.simulation.sensing import as_samples, sense
from lanerisk.study.simulation.truth import Course, Truth, motorway
from lanerisk.vehicle import Vehicle

SHIPPED = Setup(Config())
KNOWN = Setup(Config(model=Path(__file__).parents[1] / "tests" / "data" / "known-answers" / "model.toml"))
DRIVE_STEPS = 30 * 60 * STEPS_PER_S

Driver = Callable[[Course, np.random.Generator], Truth]


def driving_like(model: Model, two_point: TwoPoint | None = None) -> Driver:
    policy = tabulate(model)
    return lambda course, generator: model_drive(model, policy, course, generator, two_point)


def attentive(course: Course, generator: np.random.Generator) -> Truth:
    """Checks a mirror for 0.4 to 1 s about every 8 s, and steers twice as roughly as the paper's driver."""
    gaze = np.full(DRIVE_STEPS, float(Gaze.ROAD))
    for start in np.cumsum(generator.integers(2 * STEPS_PER_S, 14 * STEPS_PER_S, DRIVE_STEPS // 50)):
        gaze[start : start + generator.integers(10, STEPS_PER_S + 1)] = Gaze.MIRROR
    disturbances = 2 * draw_disturbances(KNOWN.model, generator, 1, DRIVE_STEPS)
    runs, gain = (
        Runs(gaze[None] != Gaze.ROAD, disturbances, np.zeros((1, DRIVE_STEPS))),
        KNOWN.model.steering_gain,
    )
    return Truth(course, gaze, steer(KNOWN.policy, None, gain, course, np.zeros(5), runs)[0], gain)


DRIVERS: dict[str, tuple[Driver, int]] = {
    "own": (driving_like(SHIPPED.model), 10),
    "paper": (driving_like(KNOWN.model), 2),
    "two-point": (driving_like(KNOWN.model, TwoPoint((0.15, 3.0, -1.2), 0.1, is_helped=True)), 2),
    "distracted": (driving_like(msgspec.structs.replace(KNOWN.model, gaze=SHIPPED.model.gaze)), 5),
    "attentive": (attentive, 5),
}
"""Each with its hours."""


def drives_of(driver: Driver, hours: int) -> Iterator[Drive]:
    for number in range(2 * hours):
        generator = np.random.default_rng([1, number])
        truth = driver(motorway(generator, DRIVE_STEPS), generator)
        yield Drive(
            Vehicle(), as_samples(sense(truth, KNOWN.model.sensors, generator)), str(number), str(number)
        )


def at_equal_catch(evaluation: Evaluation) -> Iterator[str]:
    """Each rival's false warnings where its curve catches as many departures as our alerts do."""
    ours = next(one for one in evaluation.warnings if one.rule == f"{OURS}, alerts")
    for rule, group in groupby(
        (one for one in evaluation.warnings if OURS not in one.rule), attrgetter("rule")
    ):
        curve = [(0, 0.0), *((one.caught, one.false_per_hour) for one in group)]
        best = {count: min(false for caught, false in curve if caught >= count) for count, _ in sorted(curve)}
        rate = np.interp(ours.caught, list(best), list(best.values()), right=np.inf)
        yield f"False an hour to catch {ours.caught}: {rule} {rate:.1f}, ours {ours.false_per_hour:.1f}."


if __name__ == "__main__":
    for name in sys.argv[1:] or DRIVERS:
        found = evaluate(list(drives_of(*DRIVERS[name])), SHIPPED.model, SHIPPED.settings, 4)
        Console(markup=False).print(f"Driver: {name}", *describe(found), *at_equal_catch(found), "", sep="\n")
