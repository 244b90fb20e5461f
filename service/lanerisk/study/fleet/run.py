"""Replays many drives into one folder."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from lanerisk.config import with_absolute_paths
from lanerisk.errors import InputError
from lanerisk.outputs.formats import Format
from lanerisk.outputs.results_folder import claim, result_path
from lanerisk.playback.discovery import DriveFiles, outputs_for, recorded_folders
from lanerisk.playback.joining import size_of
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import check_analysis, write_analysis
from lanerisk.study.fleet.job import Job
from lanerisk.study.fleet.workers import on_cluster, on_every_core

log = logging.getLogger(__name__)


def replay_fleet(
    setup: Setup,
    drives: Sequence[DriveFiles],
    out: Path,
    analysis: Path,
    scheduler: str | None,
    on_progress: Callable[[int], None],
    force: bool = False,
    format: Format = Format.CSV,
) -> list[str]:
    """Returns the names of the drives that failed."""
    if out.is_file():
        raise InputError(f"{out} is a file. Several drives need a folder for --out; --join makes them one.")
    if not all(recorded_folders(drive.files) for drive in drives):
        _ = setup.profile, setup.policy  # loaded once, and a fault in them is not every drive's
    outputs = outputs_for((drive.files for drive in drives), setup, force)
    check_analysis(analysis, outputs)
    claim(out, {drive.name: drive.files for drive in drives}, outputs, format)
    if scheduler:  # its workers have a working folder of their own
        drives = [DriveFiles(drive.name, tuple(map(Path.absolute, drive.files))) for drive in drives]
        out, setup.config = out.absolute(), with_absolute_paths(setup.config)
    # The largest go first, so that no core is left alone with one at the end.
    largest_first = sorted(drives, key=lambda drive: -size_of(drive.files))
    jobs = [Job(setup, drive, result_path(out, drive.name, format), force) for drive in largest_first]
    results = {}
    for place, result in on_cluster(jobs, scheduler) if scheduler else on_every_core(jobs):
        for remark in result.remarks:
            log.warning("%s", remark)
        result.summary.periods[0].remarks = " ".join(result.remarks)
        results[jobs[place].drive.name] = result
        on_progress(size_of(jobs[place].drive.files))
    summaries = [results[drive.name].summary for drive in drives]
    write_analysis(analysis, summaries, outputs)
    return [drive.name for drive in drives if results[drive.name].has_failed]
