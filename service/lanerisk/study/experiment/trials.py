"""Cuts a replayed drive into trials, and measures each."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.study.fleet.analysis import Analyst
from lanerisk.study.fleet.gaze import REGIONS, RegionGlance, region_glances
from lanerisk.study.fleet.periods import Period, among, per_minute
from lanerisk.study.fleet.warning_outcomes import WarningOutcome, outcome_row

log = logging.getLogger(__name__)


class GlanceRow(NamedTuple):
    """A look away from the road."""

    time_s: float
    duration_s: float
    region: str
    has_ended: bool


class RegionRow(NamedTuple):
    region: str
    glances: int
    glances_per_min: float | None
    total_s: float
    share: float
    glance_mean_s: float | None
    glance_max_s: float | None


class Settings(NamedTuple):
    """What a drive was replayed with. A recorded one brings its own."""

    horizon_s: float
    car_width_m: float
    model: str
    adapt: bool


class Trial(Struct, kw_only=True):
    participant: str = ""
    condition: str
    number: int = 0
    """Among the participant's trials of this condition."""
    order: int = 0
    """Among all of the participant's trials."""
    settings: Settings
    measures: Period
    glances: list[GlanceRow]
    regions: list[RegionRow]
    warnings: list[WarningOutcome]


def trials_of(analyst: Analyst) -> list[Trial]:
    """Without their participant and numbers, which go by all of the drives."""
    meter, config = analyst.meter, analyst.setup.config
    width_m, model = analyst.setup.profile.vehicle.width_m, Path(config.model or "").name
    looks, trials = region_glances(meter.regions), []
    for marker, cycles in analyst.markers.trials():
        if not cycles:
            continue
        measures = meter.measure(cycles, Period(drive=analyst.drive, marker=marker))
        glances = [
            GlanceRow(
                float(meter.cycles["time_s"][one.cycles.start]), one.duration_s, one.region, one.has_ended
            )
            for one in meter.glances(cycles)
        ]
        counts = np.bincount(meter.regions[cycles.start : cycles.stop], minlength=len(REGIONS))
        trial = Trial(
            condition=marker,
            settings=Settings(config.horizon, width_m, model, config.adapt),
            measures=measures,
            glances=glances,
            regions=_regions(counts.tolist(), among(looks, cycles, lambda look: look.cycles[-1])),
            warnings=[outcome_row(warning, measures) for warning in meter.warnings(cycles)],
        )
        trials.append(trial)
    if not trials:
        log.warning("%s is left out, since no marker begins a trial in it.", analyst.drive)
    return trials


def _regions(cycles_by_region: list[int], looks: Sequence[RegionGlance]) -> list[RegionRow]:
    """Those that were looked at."""
    known_s, rows = sum(cycles_by_region[1:]) / STEPS_PER_S, []
    for name, code in REGIONS.items():
        lengths_s = [len(look.cycles) / STEPS_PER_S for look in looks if look.region == code]
        if name != "unknown" and (total_s := cycles_by_region[code] / STEPS_PER_S):
            rate, mean_s = per_minute(len(lengths_s), known_s), fmean(lengths_s) if lengths_s else None
            longest_s = max(lengths_s, default=None)
            rows.append(RegionRow(name, len(lengths_s), rate, total_s, total_s / known_s, mean_s, longest_s))
    return rows
