"""A whole drive's Risks, kept as columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S
from lanerisk.errors import InputError
from lanerisk.message import Level, Risk, Status
from lanerisk.study.fleet.gaze import REGIONS

LONGEST_DRIVE_H = 24

STATUSES: tuple[Status, ...] = get_args(Status)
LEVELS: tuple[Level, ...] = get_args(Level)

_MEASURES = "p_departure", "p_if_attentive", "offset_m", "lane_width_m", "speed_mps"
_measures = attrgetter(*_MEASURES)
_CYCLE = np.dtype(
    [("time_s", float), ("status", np.int8), ("warning", np.int8), ("gaze", np.int8)]
    + [(name, np.float32) for name in _MEASURES]
)


class Trace(NamedTuple):
    """A cycle's index is its place on the page's clock, which leaves out the recording's gaps."""

    cycles: NDArray[np.void]
    """NaN where it is not known. `status` and `warning` count in STATUSES and LEVELS."""
    paths_m: NDArray[np.float16]
    """[cycle that has a forecast, percentile, point]"""
    path_times_s: list[float]
    car_width_m: float
    findings: Counter[tuple[Status, tuple[str, ...]]]
    """Cycles of each status and its reasons."""

    def path_m(self, cycle: int) -> NDArray[np.float64]:
        """[percentile, point], from the offset at that cycle on."""
        ahead_m = self.paths_m[np.isfinite(self.cycles["p_departure"][:cycle]).sum()]
        return np.insert(ahead_m.astype(float), 0, self.cycles["offset_m"][cycle], axis=1)

    def breaks(self) -> NDArray[np.intp]:
        """The cycles that follow a gap in the recording, or a step of its clock."""
        return np.flatnonzero(abs(np.diff(self.cycles["time_s"]) - STEP_S) > STEP_S / 2) + 1


def trace_drive(name: str, batches: Iterable[list[Risk]]) -> Trace:
    """The Risks must have their paths."""
    cycles, paths_m = bytearray(), bytearray()  # they grow in place, where joining would double the memory
    path_times_s, car_width_m = [], 0.0
    findings: Counter[tuple[Status, tuple[str, ...]]] = Counter()
    for risks in _one_ahead(iter(batches)):
        cycles += np.array([_row(risk) for risk in risks], _CYCLE).tobytes()
        if paths := [risk.path for risk in risks if risk.path]:
            paths_m += np.array(
                [(path.p05_m, path.p50_m, path.p95_m) for path in paths], np.float16
            ).tobytes()
            path_times_s = paths[0].time_s
        car_width_m = risks[0].car_width_m
        findings.update((risk.status, risk.reasons) for risk in risks)
        if findings.total() > LONGEST_DRIVE_H * 3600 * STEPS_PER_S:
            raise InputError(f"{name} lasts over {LONGEST_DRIVE_H} hours, the limit for a report. Split it.")
    if not cycles:
        raise InputError(f"{name} is shorter than one cycle of 40 ms. Check that the recording is complete.")
    all_paths_m = np.frombuffer(paths_m, np.float16).reshape(-1, 3, len(path_times_s) or 1)
    return Trace(np.frombuffer(cycles, _CYCLE), all_paths_m, path_times_s, car_width_m, findings)


def _one_ahead(batches: Iterator[list[Risk]]) -> Iterator[list[Risk]]:
    """The roll-out releases the GIL, so one batch is computed while the last is put into columns."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(batches, None))
        while (risks := coming.result()) is not None:
            coming = pool.submit(lambda: next(batches, None))
            yield risks


def _row(risk: Risk) -> tuple[object, ...]:
    return (
        risk.time_s,
        STATUSES.index(risk.status),
        LEVELS.index(risk.warning),
        REGIONS[risk.gaze or "unknown"],
        *_measures(risk),
    )
