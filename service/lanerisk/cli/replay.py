from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import SERVICE, Force, Join, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.outputs.suffixes import Format


@with_config(*SERVICE)
def replay(
    config: Config,
    inputs: Annotated[list[Path], Argument(help="CAN logs, signal tables, or folders of them.")],
    out: Annotated[
        Path | None,
        Option(help="A .csv, .parquet, .mf4 or .mcap file; for several inputs or a folder, a folder."),
    ] = None,
    format: Annotated[
        Format | None, Option(case_sensitive=False, help="Of the files in that folder.  [default: csv]")
    ] = None,
    join: Join = False,
    analysis: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="For drives.csv and warnings.csv.  [default: OUT/analysis, if OUT is a folder]",
        ),
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDR", help="Run on this Dask cluster.")] = None,
    publish: Annotated[
        str | None, Option(metavar="ADDR", help="Play one drive in real time to ZeroMQ.")
    ] = None,
    speed: Annotated[float, Option(min=0.01, metavar="X", help="With --publish, times real time.")] = 1.0,
    force: Force = False,
) -> None:
    """Run the service over recordings."""
    from lanerisk.api.saving import save_replay
    from lanerisk.outputs.formats import format_of
    from lanerisk.playback.discovery import find_drive, find_drives, is_recorded_drive
    from lanerisk.setup import Setup

    is_recorded = len(inputs) == 1 and is_recorded_drive(inputs[0])
    is_one = is_recorded or ((join or len(inputs) == 1) and not any(source.is_dir() for source in inputs))
    setup = Setup(config)
    drives = [find_drive(inputs)] if is_one and not join else find_drives(inputs, join=join)
    if is_one and scheduler:
        raise InputError("--scheduler shares out many drives. Give a folder, or leave it out.")
    if publish and not is_one:
        raise InputError("--publish plays one drive. Give one file, or its files with --join.")
    if is_one and format not in (None, format_of(out)):
        raise InputError(f"One drive's format goes by its file's name. Give --out NAME.{format}.")
    if is_one:
        save_replay(drives[0], setup, out, progress, analysis, publish, speed, force)
    elif out:
        from lanerisk.study.fleet.run import replay_fleet

        format = format or next((one for one in Format if out.suffix.lower() == f".{one}"), Format.CSV)
        replay_fleet(drives, setup, out, progress, analysis or out / "analysis", format, scheduler, force)
    else:
        raise InputError("Several drives need a folder for their results. Give it with --out.")
