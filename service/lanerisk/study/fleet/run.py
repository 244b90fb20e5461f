"""Replays many drives into one folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.outputs.formats import Format
from lanerisk.outputs.results_folder import claim, result_path
from lanerisk.playback.discovery import DriveFiles, outputs_for
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import Analyst, Summary, check_analysis, write_analysis
from lanerisk.study.fleet.job import Job
from lanerisk.study.fleet.periods import Period
from lanerisk.study.fleet.workers import run_jobs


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
    outputs = outputs_for((drive.files for drive in drives), setup, force)
    check_analysis(analysis, outputs)
    claim(out, {drive.name: drive.files for drive in drives}, outputs, format)
    jobs = [
        Job(setup, drive, Analyst.summary, result_path(out, drive.name, format), force) for drive in drives
    ]
    results, summaries = run_jobs(jobs, scheduler, on_progress), []
    for drive, result in zip(drives, results, strict=True):
        summaries.append(result.summary or Summary([Period(drive=drive.name)], []))
        summaries[-1].periods[0].remarks = " ".join(result.remarks)
    write_analysis(analysis, summaries, outputs)
    return [drive.name for drive, result in zip(drives, results, strict=True) if not result.summary]
