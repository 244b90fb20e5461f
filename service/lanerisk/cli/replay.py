import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lanerisk.cli.options import SERVICE, Force, Join, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.text import counted
from lanerisk.outputs.suffixes import Format

if TYPE_CHECKING:
    from lanerisk.playback.discovery import DriveFiles
    from lanerisk.setup import Setup

log = logging.getLogger(__name__)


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
        _replay_one(setup, drives[0], out, analysis, publish, speed, force)
    elif out:
        format = format or next((one for one in Format if out.suffix.lower() == f".{one}"), Format.CSV)
        _replay_many(setup, drives, out, format, analysis or out / "analysis", scheduler, force)
    else:
        raise InputError("Several drives need a folder for their results. Give it with --out.")


def _replay_one(
    setup: "Setup",
    drive: "DriveFiles",
    out: Path | None,
    analysis: Path | None,
    publish: str | None,
    speed: float,
    force: bool,
) -> None:
    from lanerisk.outputs.columns import risk_table
    from lanerisk.outputs.formats import save_table
    from lanerisk.playback.discovery import outputs_for
    from lanerisk.playback.joining import size_of
    from lanerisk.playback.player import Listeners, open_drive

    outputs = outputs_for([drive.files], setup, force)
    if analysis:
        from lanerisk.study.fleet.analysis import Analyst, check_analysis, write_analysis

        check_analysis(analysis, outputs)
    out = out or (Path(os.devnull) if publish else None)
    with progress(drive.name, size_of(drive.files)) as advance:
        playback = open_drive(drive.files, setup)
        if analysis:
            analyst = Analyst(drive.name, playback.setup)
            risks = analyst.replay(playback, advance, paths=bool(publish))
        else:
            risks = playback.risks(Listeners(advance), paths=bool(publish))
        if publish:
            from lanerisk.outputs.pacing import publish_paced

            risks = publish_paced(risks, publish, speed)
        save_table(risk_table(risks, playback.setup.config.horizon), out, outputs)
    if analysis:
        write_analysis(analysis, [analyst.summary()], outputs)


def _replay_many(
    setup: "Setup",
    drives: list["DriveFiles"],
    out: Path,
    format: Format,
    analysis: Path,
    scheduler: str | None,
    force: bool,
) -> None:
    from lanerisk.playback.joining import size_of
    from lanerisk.study.fleet.run import replay_fleet

    title = counted(len(drives), "drive")
    with progress(title, sum(size_of(drive.files) for drive in drives)) as advance:
        failed = replay_fleet(setup, drives, out, analysis, scheduler, advance, force, format)
    if failed:
        raise InputError(
            f"{len(failed)} of {title} failed; {analysis / 'drives.csv'} says why. The rest are in {out}."
        )
    log.info("Replayed %s into %s. The tables for analysis are in %s.", title, out, analysis)
