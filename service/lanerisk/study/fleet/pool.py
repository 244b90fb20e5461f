"""Worker processes that never outlive their parent, and whose death costs only the task in hand.

The standard pools do neither. This module imports little, so a worker watches its parent from the start.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any


def run_in_processes[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], count: int
) -> Iterator[tuple[int, Result | None]]:
    """Yields each task's place and result as it ends; None if its worker died."""
    waiting = deque(enumerate(tasks))
    processes: list[BaseProcess] = []
    idle: list[Connection] = []
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                worker = idle.pop() if idle else _start(processes)
                busy[worker], task = waiting.popleft()
                with suppress(OSError):  # its death shows below
                    worker.send((function, task))
            for worker in busy.keys() & wait(busy):
                try:
                    result = worker.recv()
                    idle.append(worker)
                except EOFError, OSError:
                    result = None
                yield busy.pop(worker), result
    finally:
        for process in processes:
            process.kill()
            process.join()


def _start(processes: list[BaseProcess]) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=[theirs], daemon=True)
    # Ctrl-C reaches the whole process group, and is for the parent to act on. The worker inherits the mask.
    resource_tracker.ensure_running()  # or `start` would do so, which clears the mask
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        with theirs:
            process.start()
        processes.append(process)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return ours


def _serve(parent: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            function, task = parent.recv()
            parent.send(function(task))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
