from pathlib import Path
from typing import Annotated

from typer import Option

from lanerisk.cli.options import Force, with_config
from lanerisk.config import Config
from lanerisk.errors import InputError


@with_config("model", "seed")
def simulate(
    config: Config,
    minutes: Annotated[float, Option(min=0.01, max=1440, help="The drive's length.")] = 1,
    speed_kmh: Annotated[
        float | None, Option(min=50, max=250, help="A steady speed.  [default: 80 to 120]")
    ] = None,
    out: Annotated[Path | None, Option(help="The candump log to write: NAME.log or NAME.log.gz.")] = None,
    force: Force = False,
) -> None:
    """Write a model driver's drive as a CAN log of the reference bus, with sensor noise."""
    import numpy as np

    from lanerisk.driver.dynamics import STEPS_PER_S
    from lanerisk.outputs.files import Outputs
    from lanerisk.outputs.kinds import CAN_LOG
    from lanerisk.setup import Setup
    from lanerisk.study.simulation.driver import model_drive
    from lanerisk.study.simulation.reference_bus import as_frames, write_candump
    from lanerisk.study.simulation.sensing import sense
    from lanerisk.study.simulation.truth import motorway

    if out and Path(out.name.lower().removesuffix(".gz")).suffix in (".asc", ".blf", ".csv", ".mf4", ".trc"):
        raise InputError(f"{out}: the drive is written as a candump log. End the name in .log or .log.gz.")
    setup, generator = Setup(config), np.random.default_rng(config.seed)
    with Outputs(settings=setup.files(), force=force).text(out, CAN_LOG) as file:
        course = motorway(generator, round(minutes * 60 * STEPS_PER_S) + 1, speed_kmh and speed_kmh / 3.6)
        truth = model_drive(setup.model, setup.policy, course, generator)
        write_candump(as_frames(sense(truth, setup.model.sensors, generator)), file)
