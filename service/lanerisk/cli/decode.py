import logging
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
    from lanerisk.inputs.profile.values import Marker
    from lanerisk.inputs.tables import write_table
    from lanerisk.inputs.text import counted
    from lanerisk.outputs.formats import Format, format_of, save_table
    from lanerisk.outputs.kinds import SIGNAL_TABLE
    from lanerisk.outputs.signal_table import signal_table
    from lanerisk.playback.discovery import find_drive, outputs_for
    from lanerisk.playback.joining import size_of
    from lanerisk.playback.player import Listeners, open_drive
    from lanerisk.setup import Setup

    setup, files = Setup(config), find_drive(logs).files
    outputs = outputs_for([files], setup, force)
    markers: list[Marker] = []
    with progress("Decoding", size_of(files)) as advance:
        samples = open_drive(files, setup).samples(
            Listeners(advance, on_marker=markers.append), as_written=True
        )
        if format_of(out) is Format.CSV:
            with outputs.text(out, SIGNAL_TABLE) as file:
                write_table(samples, file)
        else:
            save_table(signal_table(samples), out, outputs)
    if markers:
        logging.getLogger(__name__).warning(
            "The table leaves out %s. Keep the files that you decoded.", counted(len(markers), "marker")
        )
