"""What several commands share."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lanerisk_lab.choices import NAMES

if TYPE_CHECKING:
    from lanerisk.outputs.files import Outputs
    from lanerisk_lab.world.recordings import Recording

log = logging.getLogger(__name__)


DRIVER_HELP = f"{', '.join(NAMES)}, a file from `train`, or a model file of the service."
Policy = Annotated[str, Option(metavar="NAME|FILE", help=DRIVER_HELP)]
Scenes = Annotated[
    Path | None, Option(metavar="DIR", help="NGSIM's US-101 trajectories: a folder or a file.")
]
Radius = Annotated[
    float, Option(min=15, max=5000, help="The inner radius of the oval's bends, or of the tightest curves.")
]
Seed = Annotated[int, Option(min=0, max=2**31 - 1)]


def lab_outputs(scenes: Path | None, policies: Iterable[str], force: bool) -> Outputs:
    from lanerisk.outputs.files import Outputs

    recordings = [scenes, *scenes.glob("*.csv"), *scenes.glob("*.txt")] if scenes else []
    return Outputs(recordings, [Path(name).expanduser() for name in policies], force)


def real_or_made_up(scenes: Path | None, seed: int) -> list[Recording]:
    from lanerisk_lab.drivers.stand_ins import rule_recordings
    from lanerisk_lab.world.ngsim import read_recordings

    if scenes:
        return read_recordings(scenes)
    log.info("No --scenes: the demonstrations come from the rule-based driver, and are not real traffic.")
    return rule_recordings(seed)
