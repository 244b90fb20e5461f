"""Whole drives in memory, for work that may look ahead."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os.path import commonpath
from pathlib import Path

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.errors import InputError
from lanerisk.inputs.csv_reader import read_rows
from lanerisk.playback.discovery import DriveFiles
from lanerisk.playback.player import Playback, open_drive
from lanerisk.playback.sample_clock import stretches
from lanerisk.samples import SAMPLE, Quantity
from lanerisk.setup import Setup
from lanerisk.study.lane_keeping import LaneKeeping, find_lane_keeping
from lanerisk.study.signals import Signals

MOST_SAMPLES = 100_000_000
"""About 70 hours of the reference bus, in 2.4 GB."""
DRIVE_COLUMNS, DRIVER_COLUMNS = ("drive", "clip", "file"), ("driver", "participant", "vehicle")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Drive(Signals):
    name: str
    driver: str
    playback: Playback | None = None
    """What it was read from, with its settings. None for a simulated one."""

    @cached_property
    def keeping(self) -> LaneKeeping:
        return find_lane_keeping(self)


def load_drives(
    sources: Sequence[DriveFiles],
    setup: Setup,
    driver_table: Path | None = None,
    on_progress: Callable[[float], None] = lambda count: None,
) -> list[Drive]:
    """A source whose clock jumps gives several: NAME, NAME~2 and so on."""
    drives: list[Drive] = []
    total = 0
    for source, driver in zip(sources, _drivers(sources, driver_table), strict=True):
        playback, batches = open_drive(source.files, setup), [np.empty(0, SAMPLE)]
        for batch in playback.samples():
            batches.append(batch)
            if (total := total + len(batch)) > MOST_SAMPLES:
                raise InputError(
                    f"{source.files[0]}: the drives hold over {MOST_SAMPLES:,} samples. Give fewer."
                )
        if len(sources) > 1 and not any(Quantity.SPEED_MPS in batch["quantity"] for batch in batches):
            log.warning(
                "%s has no speed, so it is of no use alone. If it belongs with another file, add --join.",
                source.files[0],
            )
        for number, samples in enumerate(stretches(np.concatenate(batches)), 1):
            name = source.name if number == 1 else f"{source.name}~{number}"
            drives.append(Drive(playback.setup.profile.vehicle, samples, name, driver, playback))
        on_progress(1)
    return [drive for drive in drives if len(drive.cycles) >= STEPS_PER_S]


def _drivers(sources: Sequence[DriveFiles], table: Path | None) -> list[str]:
    """By the table; else by folder, if there are several; else each drive has a driver of its own."""
    if table is None:
        # A drive of several files, recorded or joined, is itself a folder, within its driver's.
        folders = [str(Path(commonpath([file.resolve() for file in one.files])).parent) for one in sources]
        return folders if len(set(folders)) > 1 else [source.name for source in sources]
    sheet = read_rows(table, DRIVE_COLUMNS + DRIVER_COLUMNS)
    names = sheet.header.names
    key = _column(names, DRIVE_COLUMNS, int(_column(names, DRIVER_COLUMNS, 1) == 0))
    column = _column(names, DRIVER_COLUMNS, int(key == 0))
    drivers = defaultdict(set)
    for cells in sheet.rows.values():
        if len(cells) > max(column, key) and (driver := as_seen(cells[column])):
            drivers[as_seen(cells[key])].add(driver)
    found: list[str] = []
    for source in sources:
        name = source.name
        named = drivers[as_seen(name)] or drivers[as_seen(source.files[0].name)]
        if not named:
            raise InputError(f"{table} names no driver for {name}. It needs the columns drive and driver.")
        if len(named) > 1:
            raise InputError(f"{table} gives {name} to {' and '.join(sorted(named))}. Keep one.")
        found += named
    return found


def _column(names: list[str], titles: Sequence[str], usual: int) -> int:
    return next((names.index(title) for title in titles if title in names), usual)


def as_seen(name: str) -> str:
    """Names that look alike are one: a second spelling would put a driver on both sides of a fold."""
    visible = (mark for mark in unicodedata.normalize("NFKC", name) if unicodedata.category(mark) != "Cf")
    return " ".join("".join(visible).casefold().split())
