"""Runs jobs on every core, or on a Dask cluster. Each outcome comes with its job's place in the list."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

from lanerisk.errors import InputError
from lanerisk.study.fleet.job import Job, Outcome, failure, run_job

CONNECT_S = 10


def on_every_core(jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ProcessPoolExecutor(min(cores, len(jobs)), multiprocessing.get_context("spawn"))
    try:
        places = {pool.submit(run_job, job): place for place, job in enumerate(jobs)}
        for future in as_completed(places):
            job = jobs[places[future]]
            try:
                outcome = future.result()
            except (
                BrokenExecutor
            ) as error:  # a worker died and took the pool with it; alone, only its job fails
                outcome = next(on_every_core([job]))[1] if len(jobs) > 1 else failure(job, error)
            yield places[future], outcome
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(jobs: Sequence[Job], address: str) -> Iterator[tuple[int, Outcome]]:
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
                outcome = future.result()
            except Exception as error:  # the worker died, or lacks lanerisk
                outcome = failure(jobs[place], error)
            yield place, outcome
