"""Progress bars on standard error, where that is a terminal."""

import functools
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class AboveTheBars(logging.StreamHandler):
    """Follows sys.stderr, which rich replaces while it shows a bar."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)


@contextmanager
def progress(title: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yields the function that advances the bar. Without a total, it counts the steps."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return

    bars = _bars()
    task = bars.add_task(title, total=total)
    bars.start()
    try:
        yield functools.partial(bars.advance, task)
    finally:
        if len(bars.tasks) == 1:
            bars.stop()
        bars.remove_task(task)


@functools.cache
def _bars() -> Progress:
    """One display for all, since compiling can begin under another bar."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(text_format_no_percentage="{task.completed:.0f} done"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
