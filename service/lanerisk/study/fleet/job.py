"""Replays one drive, in this process or in a worker."""

import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lanerisk.errors import InputError
from lanerisk.outputs.formats import save_table
from lanerisk.playback.discovery import DriveFiles, outputs_for
from lanerisk.playback.player import open_drive
from lanerisk.playback.remarks import kept_remarks
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import Analyst


class Job[Summary](NamedTuple):
    setup: Setup
    drive: DriveFiles
    summarise: Callable[[Analyst], Summary]
    out: Path | None = None
    """For the table of results."""
    force: bool = False


class JobResult[Summary](NamedTuple):
    summary: Summary | None
    """None if it failed."""
    remarks: list[str]


def run_job[Summary](job: Job[Summary], cores: int = 1) -> JobResult[Summary]:
    """Never raises, so that one bad file does not stop the rest."""
    with kept_remarks() as remarks:
        try:
            playback = open_drive(job.drive.files, job.setup)
            analyst = Analyst(job.drive.name, playback.setup)
            risks = analyst.replay(playback, cores=cores)
            if job.out:
                save_table(
                    playback.table(risks), job.out, outputs_for([job.drive.files], job.setup, job.force)
                )
            else:
                deque(risks, maxlen=0)
            # A Dask worker runs several jobs, each in a thread.
            summary, thread = job.summarise(analyst), threading.get_ident()
            return JobResult(summary, [one.getMessage() for one in remarks if one.thread == thread])
        except Exception as error:
            return failure(job, error)


def failure[Summary](job: Job[Summary], error: BaseException) -> JobResult[Summary]:
    cause = str(error) if isinstance(error, InputError) else f"{job.drive.files[0]}: replay failed: {error!r}"
    return JobResult(None, [cause])
