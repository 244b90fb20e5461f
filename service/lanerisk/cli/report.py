from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import SERVICE, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.drive import is_recording, size_of
from lanerisk.outputs.files import replacing
from lanerisk.setup import Setup
from lanerisk.study.fleet.drives import find_drives
from lanerisk.study.report.page import report_page


@with_config(*SERVICE)
def report(
    config: Config,
    inputs: Annotated[
        list[Path], Argument(help="One drive: its CAN logs and signal tables, or a recorded folder.")
    ],
    out: Annotated[Path | None, Option(metavar="HTML", help="The page to write.")] = None,
) -> None:
    """Write one drive as a self-contained page."""
    drive, *others = find_drives(inputs, join=not any(source.is_dir() for source in inputs))
    if others:
        raise InputError(f"{drive.name} and {others[0].name} are two drives. Give the files of one.")
    if out and out.is_file() and is_recording(out):
        raise InputError(f"{out} looks like a recording, and would be lost. End the name for --out in .html.")
    setup = Setup(config)
    with replacing(out, drive.files) as file:
        with progress(drive.name, size_of(drive.files)) as advance:
            page = report_page(setup, drive, advance)
        file.write(page)
