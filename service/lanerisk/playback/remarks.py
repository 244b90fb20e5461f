"""Keeps the remarks that a replay logs, such as on a damaged file, to go with its results."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def kept_remarks() -> Iterator[list[str]]:
    """Only this thread's, since a Dask worker runs several jobs, each in a thread."""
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
