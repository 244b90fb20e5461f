"""Runs jobs on every core, or on a Dask cluster. Each result comes with its job's place in the list."""

from collections.abc import Iterator, Sequence

from lanerisk.errors import InputError
from lanerisk.playback.player import CORES
from lanerisk.study.fleet.job import Job, JobResult, failure, run_job
from lanerisk.study.fleet.pool import run_in_processes

CONNECT_S = 10


def on_every_core(jobs: Sequence[Job]) -> Iterator[tuple[int, JobResult]]:
    for place, result in run_in_processes(run_job, jobs, CORES):
        death = f"{jobs[place].drive.files[0]}: its worker was killed, perhaps for lack of memory."
        yield place, result or failure(jobs[place], InputError(death))


def on_cluster(jobs: Sequence[Job], address: str) -> Iterator[tuple[int, JobResult]]:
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
