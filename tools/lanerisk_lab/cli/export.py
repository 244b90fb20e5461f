import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from lanerisk.cli.options import Force
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk_lab.choices import RoadKind
from lanerisk_lab.cli.options import Policy, Radius, Seed, lab_outputs

log = logging.getLogger(__name__)


def export(
    policy: Policy,
    out: Annotated[Path, Option(help="NAME.log or NAME.log.gz, or a folder for several drives.")],
    road: RoadKind = RoadKind.US101,
    radius_m: Radius = 800,
    minutes: Annotated[
        float, Option(min=0.1, max=120, help="A drive ends sooner if it leaves the road.")
    ] = 5,
    drives: Annotated[int, Option(min=1, max=1000)] = 1,
    speed_kmh: Annotated[
        float, Option(min=0, max=180, help="Of the cruise control; 0 leaves speed to the driver.")
    ] = 70,
    glances: Annotated[bool, Option(help="Look away as real drivers do.")] = True,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Write a driver's drive, alone on a road, as a CAN log of the reference bus with sensor noise."""
    import numpy as np

    from lanerisk.outputs.kinds import CAN_LOG
    from lanerisk.samples import Gaze
    from lanerisk.setup import Setup
    from lanerisk.study.simulation.reference_bus import as_frames, write_candump
    from lanerisk_lab.drivers.catalogue import find_driver
    from lanerisk_lab.drivers.glances import draw_gaze, shipped_habits
    from lanerisk_lab.drivers.wrappers import Cruising
    from lanerisk_lab.study.export import drive_alone, sensed
    from lanerisk_lab.study.trials import make_road
    from lanerisk_lab.world.cars import STEP_S
    from lanerisk_lab.world.scenes import TRAFFIC_MPS

    is_file = out.name.lower().endswith((".log", ".log.gz"))
    if drives > 1 and is_file:
        raise InputError(f"{out}: several drives need a folder for --out.")
    if not is_file and out.suffix and not out.is_dir():
        raise InputError(f"{out}: the drive is written as a candump log. End the name in .log or .log.gz.")
    paths = [out] if is_file else [out / f"drive-{seed}-{turn + 1}.log.gz" for turn in range(drives)]
    outputs = lab_outputs(None, [policy], force)
    for path in paths:
        outputs.check(path, CAN_LOG)
    driver, model, habits = find_driver(policy).driver, Setup(Config()).model, shipped_habits()
    at_wheel, speed_mps = (Cruising(driver), speed_kmh / 3.6) if speed_kmh else (driver, TRAFFIC_MPS)
    steps = round(minutes * 60 / STEP_S) + 1
    for turn, path in enumerate(paths):
        generator = np.random.default_rng([seed, turn])
        course = make_road(road, radius_m, minutes * 60, generator)
        gaze = draw_gaze(habits, steps, generator) if glances else np.full(steps, Gaze.ROAD)
        run = drive_alone(at_wheel, course, speed_mps, gaze, int(generator.integers(2**31)))
        with outputs.text(path, CAN_LOG) as file:
            write_candump(as_frames(sensed(run, course, gaze, model, generator)), file)
        if run.view.is_off_road[-1]:
            log.info("%s ends after %.0f s, when the car left the road.", path, len(run.view.edge_m) * STEP_S)
