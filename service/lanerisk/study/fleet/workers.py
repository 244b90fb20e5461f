"""Runs jobs on every core, on a Dask cluster, or in this process."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lanerisk.config import with_absolute_paths
from lanerisk.errors import InputError
from lanerisk.playback.discovery import DriveFiles, recorded_folders
from lanerisk.playback.joining import size_of
from lanerisk.playback.player import CORES
from lanerisk.study.fleet.job import Job, JobResult, failure, run_job
from lanerisk.study.fleet.pool import run_in_processes

CONNECT_S = 10

log = logging.getLogger(__name__)


def run_jobs[Summary](
    jobs: Sequence[Job[Summary]],
    scheduler: str | None,
    on_progress: Callable[[int], None],
    *,
    start_processes: bool = True,
) -> list[JobResult[Summary]]:
    """The jobs share a setup, and the results are in their order."""
    setup = jobs[0].setup
    if not all(recorded_folders(job.drive.files) for job in jobs):
        _ = setup.profile, setup.policy  # loaded once, and a fault in them is not every drive's
    # The largest go first, so that no core is left alone with one at the end.
    order = sorted(range(len(jobs)), key=lambda index: -size_of(jobs[index].drive.files))
    queue, results = [jobs[index] for index in order], {}
    if scheduler:  # its workers have a working folder of their own
        setup.config = with_absolute_paths(setup.config)
        done = _on_cluster([*map(_with_absolute_paths, queue)], scheduler)
    elif start_processes:
        done = _on_every_core(queue)
    else:
        done = enumerate(run_job(job, CORES) for job in queue)
    for place, result in done:
        for remark in result.remarks:
            log.warning("%s", remark)
        results[order[place]] = result
        on_progress(size_of(queue[place].drive.files))
    return [results[index] for index in range(len(jobs))]


def _with_absolute_paths[Summary](job: Job[Summary]) -> Job[Summary]:
    drive = DriveFiles(job.drive.name, tuple(map(Path.absolute, job.drive.files)))
    return job._replace(drive=drive, out=job.out and job.out.absolute())


def _on_every_core[Summary](jobs: Sequence[Job[Summary]]) -> Iterator[tuple[int, JobResult[Summary]]]:
    for place, result in run_in_processes(run_job, jobs, CORES):
        death = f"{jobs[place].drive.files[0]}: its worker was killed, perhaps for lack of memory."
        yield place, result or failure(jobs[place], InputError(death))


def _on_cluster[Summary](
    jobs: Sequence[Job[Summary]], address: str
) -> Iterator[tuple[int, JobResult[Summary]]]:
    """The workers read and write the files themselves, so they must see them at the same paths."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs the extra `fleet`. Install lanerisk with it.") from error
    try:
        client = distributed.Client(address, timeout=CONNECT_S)
        client.wait_for_workers(1, timeout=6 * CONNECT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"There is no Dask cluster at {address}: {error}. Start `dask scheduler` and a `dask worker`."
        ) from error
    with client:
        futures = client.map(run_job, jobs, pure=False)
        places = {future.key: place for place, future in enumerate(futures)}
        for future in distributed.as_completed(futures):
            place = places[future.key]
            try:
                result = future.result()
            except Exception as error:  # the worker died, or lacks lanerisk
                result = failure(jobs[place], error)
            yield place, result
