"""Replays many drives into one folder."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from lanerisk.inputs.drive import size_of
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import write_analysis
from lanerisk.study.fleet.drives import Drive
from lanerisk.study.fleet.job import Job
from lanerisk.study.fleet.results import claim, result_path
from lanerisk.study.fleet.workers import on_cluster, on_every_core

log = logging.getLogger(__name__)


def replay_fleet(
    setup: Setup,
    drives: Sequence[Drive],
    out: Path,
    analysis: Path,
    scheduler: str | None,
    on_progress: Callable[[int], None],
) -> list[str]:
    """Returns the names of the drives that failed."""
    claim(out, dict(drives))
    setup.policy  # noqa: B018  # tabulated here once, not in every job
    if scheduler:  # its workers have a working folder of their own
        drives = [Drive(name, tuple(file.absolute() for file in files)) for name, files in drives]
        out = out.absolute()
    # The largest go first, so that no core is left alone with one at the end.
    largest_first = sorted(drives, key=lambda drive: -size_of(drive.files))
    jobs = [Job(setup, drive, result_path(out, drive.name)) for drive in largest_first]
    outcomes = {}
    for place, outcome in on_cluster(jobs, scheduler) if scheduler else on_every_core(jobs):
        for remark in outcome.remarks:
            log.warning("%s", remark)
        outcome.summary.periods[0].remarks = " ".join(outcome.remarks)
        outcomes[jobs[place].drive.name] = outcome
        on_progress(size_of(jobs[place].drive.files))
    summaries = [outcomes[drive.name].summary for drive in drives]
    write_analysis(analysis, summaries, [file for drive in drives for file in drive.files])
    return [drive.name for drive in drives if outcomes[drive.name].has_failed]
