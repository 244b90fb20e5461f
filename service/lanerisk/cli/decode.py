from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import PROFILE, Force, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config


@with_config(*PROFILE)
def decode(
    config: Config,
    logs: Annotated[
        list[Path], Argument(metavar="LOG...", help="The files of one drive, or a recorded folder.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="TABLE", help="A .csv, .parquet, .mf4 or .mcap file.  [default: standard output]"),
    ] = None,
    force: Force = False,
) -> None:
    """Turn a CAN log into a signal table."""
    from lanerisk.api.saving import save_signals
    from lanerisk.playback.discovery import find_drive
    from lanerisk.setup import Setup

    save_signals(find_drive(logs).files, Setup(config), out, progress, force=force)
