"""`analyse_study`."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Unpack

import pandas as pd

from lanerisk.api.arguments import FileName, Options, path_of, setup_for
from lanerisk.playback.remarks import kept_remarks
from lanerisk.progress import no_progress
from lanerisk.study.experiment.findings import TABLES, Findings
from lanerisk.study.experiment.run import run_study

log = logging.getLogger(__name__)


class Study:
    """Each of the command's tables as a DataFrame. It prints as the command does."""

    trials: pd.DataFrame
    glances: pd.DataFrame
    regions: pd.DataFrame
    warnings: pd.DataFrame
    comparisons: pd.DataFrame
    nhtsa: pd.DataFrame

    def __init__(self, found: Findings) -> None:
        self.remarks, self._outline = found.remarks, found.outline()
        for name, table in TABLES.items():
            rows = ([float("nan") if cell is None else cell for cell in row] for row in table.rows(found))
            setattr(self, name, pd.DataFrame(rows, columns=table.columns))

    def __repr__(self) -> str:
        return self._outline


def analyse_study(
    folder: FileName,
    *,
    baseline: str,
    out: FileName | None = None,
    ignore: str | Iterable[str] = (),
    join: bool = False,
    scheduler: str | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> Study:
    """Measures each trial of a driver study, and compares each condition with the baseline.

    Each sub-folder is a participant, and each marker begins a trial, unless it is one to `ignore`.
    `out` is a folder for study.html and the tables.
    """
    ignored = ignore if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
    with _remarks_shown():
        found = run_study(
            path_of(folder),
            str(baseline),
            setup_for(analyse_study, options),
            no_progress,
            out=path_of(out) if out else None,
            ignore=[*map(str, ignored)],
            join=join,
            scheduler=scheduler,
            force=force,
        )
    return Study(found)


@contextmanager
def _remarks_shown() -> Iterator[None]:
    """Python prints a warning only if no handler takes it, and the study keeps them for its page."""
    is_logged = log.hasHandlers()
    try:
        with kept_remarks() as records:
            yield
    finally:
        for remark in () if is_logged else dict.fromkeys(record.getMessage() for record in records):
            log.warning("%s", remark)
