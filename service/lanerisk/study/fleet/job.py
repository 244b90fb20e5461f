"""Replays one drive, in this process or in a worker."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lanerisk.errors import InputError
from lanerisk.message import Risk
from lanerisk.outputs.columns import risk_table
from lanerisk.outputs.formats import save_table
from lanerisk.playback.discovery import DriveFiles, outputs_for
from lanerisk.playback.player import Playback, open_drive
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


def risks_of(
    playback: Playback,
    analyst: Analyst | None = None,
    on_progress: Callable[[int], None] | None = None,
    *,
    paths: bool = False,
    cores: int = os.cpu_count() or 1,
) -> Iterator[list[Risk]]:
    if analyst is None:
        return playback.risks(on_progress, paths=paths, cores=cores)
    on_samples = analyst.events.add_samples
    return analyst.watch(
        playback.risks(on_progress, analyst.note, paths=paths, cores=cores, on_samples=on_samples)
    )


def run_job(job: Job) -> JobResult:
    """Never raises, so that one bad file does not stop the rest."""
    with _kept_remarks() as remarks:
        try:
            playback = open_drive(job.drive.files, job.setup)
            analyst = Analyst(job.drive.name, playback.setup)
            table = risk_table(risks_of(playback, analyst, cores=1), playback.setup.config.horizon)
            save_table(table, job.out, outputs_for([job.drive.files], job.setup, job.force))
            return JobResult(analyst.summary(), remarks)
        except Exception as error:
            return failure(job, error)


def failure(job: Job, error: BaseException) -> JobResult:
    cause = str(error) if isinstance(error, InputError) else f"{job.drive.files[0]}: replay failed: {error!r}"
    return JobResult(Summary([Period(drive=job.drive.name)], []), [cause], has_failed=True)


@contextmanager
def _kept_remarks() -> Iterator[list[str]]:
    """A worker's remarks go home with its result. A Dask worker runs several jobs, each in a thread."""
    remarks: list[str] = []
    thread = threading.get_ident()

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            remarks.append(record.getMessage())
        return False

    handler, logger = logging.Handler(logging.WARNING), logging.getLogger("lanerisk")
    handler.addFilter(keep)
    logger.addHandler(handler)
    try:
        yield remarks
    finally:
        logger.removeHandler(handler)
