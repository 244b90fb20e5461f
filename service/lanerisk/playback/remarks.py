"""Keeps the remarks that a replay logs, such as on a damaged file, to go with its results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler


@contextmanager
def kept_remarks() -> Iterator[list[logging.LogRecord]]:
    handler, logger = BufferingHandler(10**6), logging.getLogger("lanerisk")
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)
