"""The measures on which conditions are compared, and how much of a trial each needs to have seen."""

from typing import NamedTuple

from lanerisk.study.fleet.periods import Period

LEAST_FOR_TOTAL, LEAST_FOR_MEAN = 0.85, 0.5
"""The share of a trial that a sensor must cover. Data loss lowers a total, but need not bias a mean."""
RENAMED = {"lane_position_sd_m": "sdlp_m"}
"""From its name in drives.csv to the one that studies use."""

GAZE, LANE, STEERING = "gaze_known_s", "lane_seen_s", "steering_known_s"
SENSORS = {GAZE: "gaze", LANE: "lane markings", STEERING: "steering"}


class Measure(NamedTuple):
    field: str
    """Of a Period."""
    title: str
    unit: str
    """% is a share, shown as a percentage."""
    sensor: str
    is_total: bool = False
    """It goes by the trial's length, as a sum, a count or an extreme does."""

    @property
    def name(self) -> str:
        return RENAMED.get(self.field, self.field)

    def is_covered(self, period: Period) -> bool:
        return coverage(period, self.sensor) >= (LEAST_FOR_TOTAL if self.is_total else LEAST_FOR_MEAN)

    def of(self, period: Period) -> float | None:
        return getattr(period, self.field) if self.is_covered(period) else None


def coverage(period: Period, sensor: str) -> float:
    return getattr(period, sensor) / period.duration_s


EYES_OFF = Measure("total_eyes_off_s", "Total eyes-off-road time", "s", GAZE, is_total=True)
MEASURES = (
    EYES_OFF,
    Measure("eyes_off_share", "Share of time off the road", "%", GAZE),
    Measure("glances", "Glances away", "", GAZE, is_total=True),
    Measure("glance_mean_s", "Mean glance", "s", GAZE),
    Measure("long_glance_share", "Glances over 2 s", "%", GAZE),
    Measure("lane_position_sd_m", "SDLP", "m", LANE),
    Measure("steering_reversals_per_min", "Steering reversals", "per min", STEERING),
    Measure("lane_exceedances", "Lane exceedances", "", LANE, is_total=True),
    Measure("lane_exceedances_per_min", "Lane exceedance rate", "per min", LANE),
    Measure("tlc_min_s", "Least time to line crossing", "s", LANE, is_total=True),
    Measure("p_mean", "Mean departure risk", "%", LANE),
    Measure("warnings_per_min", "Warnings", "per min", LANE),
    Measure("eyes_returned_mean_s", "Warning to eyes on the road", "s", GAZE),
    Measure("braked_mean_s", "Warning to braking", "s", LANE),
)
