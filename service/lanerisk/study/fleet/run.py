"""Replays many drives into one folder."""

import logging
from collections.abc import Sequence
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.inputs.text import counted
from lanerisk.outputs.formats import Format
from lanerisk.outputs.results_folder import claim, result_path
from lanerisk.playback.discovery import DriveFiles, outputs_for
from lanerisk.playback.joining import size_of
from lanerisk.progress import Progress
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import Analyst, Summary, check_analysis, write_analysis
from lanerisk.study.fleet.job import Job
from lanerisk.study.fleet.periods import Period
from lanerisk.study.fleet.workers import run_jobs

log = logging.getLogger(__name__)


def replay_fleet(
    drives: Sequence[DriveFiles],
    setup: Setup,
    out: Path,
    progress: Progress,
    analysis: Path,
    format: Format,
    scheduler: str | None,
    force: bool,
) -> None:
    """Raises if a drive failed, once the rest are written."""
    if out.is_file():
        raise InputError(f"{out} is a file. Several drives need a folder for --out; --join makes them one.")
    outputs = outputs_for((drive.files for drive in drives), setup, force)
    check_analysis(analysis, outputs)
    claim(out, {drive.name: drive.files for drive in drives}, outputs, format)
    jobs = [
        Job(setup, drive, Analyst.summary, result_path(out, drive.name, format), force) for drive in drives
    ]
    title = counted(len(drives), "drive")
    with progress(title, sum(size_of(drive.files) for drive in drives)) as advance:
        results, summaries = run_jobs(jobs, scheduler, advance), []
    for drive, result in zip(drives, results, strict=True):
        summaries.append(result.summary or Summary([Period(drive=drive.name)], []))
        summaries[-1].periods[0].remarks = " ".join(result.remarks)
    write_analysis(analysis, summaries, outputs)
    if failed := sum(not result.summary for result in results):
        raise InputError(
            f"{failed} of {title} failed; {analysis / 'drives.csv'} says why. The rest are in {out}."
        )
    log.info("Replayed %s into %s. The tables for analysis are in %s.", title, out, analysis)
