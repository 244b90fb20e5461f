from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import SERVICE, Force, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config


@with_config(*SERVICE)
def report(
    config: Config,
    inputs: Annotated[
        list[Path], Argument(help="One drive: its CAN logs and signal tables, or a recorded folder.")
    ],
    out: Annotated[Path | None, Option(metavar="HTML", help="The page to write.")] = None,
    force: Force = False,
) -> None:
    """Write one drive as a self-contained page."""
    from lanerisk.outputs.kinds import REPORT
    from lanerisk.playback.discovery import find_drive, outputs_for
    from lanerisk.playback.joining import size_of
    from lanerisk.setup import Setup
    from lanerisk.study.report.page import report_page

    setup, drive = Setup(config), find_drive(inputs)
    with outputs_for([drive.files], setup, force).text(out, REPORT) as file:
        with progress(drive.name, size_of(drive.files)) as advance:
            page = report_page(setup, drive, advance)
        file.write(page)
