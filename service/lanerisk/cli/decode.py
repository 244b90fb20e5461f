from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import PROFILE, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config
from lanerisk.inputs.drive import read_drive, size_of
from lanerisk.inputs.profile import load_profile
from lanerisk.inputs.tables import write_table
from lanerisk.outputs.files import replacing


@with_config(*PROFILE)
def decode(
    config: Config,
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="A CAN log, or the files of one drive.")],
    out: Annotated[Path | None, Option(metavar="TABLE", help="[default: standard output]")] = None,
) -> None:
    """Turn a CAN log into a signal table."""
    profile = load_profile(config.vehicle, config.dbc)
    with replacing(out, logs) as file, progress("Decoding", size_of(logs)) as advance:
        write_table(read_drive(logs, profile, config.bus, advance, as_written=True), file)
