"""Replays one drive, in this process or in a worker."""

import threading
from pathlib import Path
from typing import NamedTuple

from lanerisk.errors import InputError
from lanerisk.outputs.columns import risk_table
from lanerisk.outputs.formats import save_table
from lanerisk.playback.discovery import DriveFiles, outputs_for
from lanerisk.playback.player import open_drive
from lanerisk.playback.remarks import kept_remarks
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import Analyst, Summary
from lanerisk.study.fleet.periods import Period


class Job(NamedTuple):
    setup: Setup
    drive: DriveFiles
    out: Path
    force: bool


class JobResult(NamedTuple):
    summary: Summary
    remarks: list[str]
    has_failed: bool = False


def run_job(job: Job) -> JobResult:
    """Never raises, so that one bad file does not stop the rest."""
    with kept_remarks() as remarks:
        try:
            playback = open_drive(job.drive.files, job.setup)
            analyst = Analyst(job.drive.name, playback.setup)
            table = risk_table(analyst.replay(playback, cores=1), playback.setup.config.horizon)
            save_table(table, job.out, outputs_for([job.drive.files], job.setup, job.force))
            # A Dask worker runs several jobs, each in a thread.
            summary, thread = analyst.summary(), threading.get_ident()
            return JobResult(summary, [one.getMessage() for one in remarks if one.thread == thread])
        except Exception as error:
            return failure(job, error)


def failure(job: Job, error: BaseException) -> JobResult:
    cause = str(error) if isinstance(error, InputError) else f"{job.drive.files[0]}: replay failed: {error!r}"
    return JobResult(Summary([Period(drive=job.drive.name)], []), [cause], has_failed=True)
