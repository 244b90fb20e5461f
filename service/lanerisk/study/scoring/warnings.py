"""What each warning rule catches, how early, and at what cost in false warnings."""

from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S
from lanerisk.jit.decorators import Mask
from lanerisk.study.scoring.moments import LEVELS, OURS, Moments, Setting
from lanerisk.warning.own_policy import OWN

LEAST_LEAD_S = 1


class WarningScore(msgspec.Struct):
    rule: str
    threshold: float
    is_default: bool
    caught: int
    departures: int
    """Those with a moment of lane keeping at least 1 s before."""
    distracted_caught: int
    distracted: int
    median_lead_s: float | None
    false_per_hour: float
    safe_time_warned: float


def score_warnings(moments: Moments, settings: Iterable[Setting]) -> Iterator[WarningScore]:
    for setting, levels in zip(settings, moments.levels.T, strict=True):
        if setting.rule in (OURS, OWN):
            yield _score(
                moments, setting._replace(rule=f"{setting.rule}, any warning"), levels >= LEVELS["caution"]
            )
            setting = setting._replace(rule=f"{setting.rule}, alerts")
        yield _score(moments, setting, levels == LEVELS["alert"])


def _score(moments: Moments, setting: Setting, is_on: Mask) -> WarningScore:
    lead_s, is_safe = (moments.departure_cycle - moments.cycle) * STEP_S, moments.departure_cycle < 0
    is_early, departure = ~is_safe & (lead_s >= LEAST_LEAD_S), (moments.drive << 32) + moments.departure_cycle
    caught, first = np.unique(departure[is_early & is_on], return_index=True)
    distracted = np.unique(departure[is_early & moments.is_distracted])
    goes_on = np.r_[False, is_on[:-1] & (np.diff((moments.drive << 32) + moments.cycle) == 1)]
    return WarningScore(
        *setting,
        caught=len(caught),
        departures=len(np.unique(departure[is_early])),
        distracted_caught=int(np.isin(distracted, caught).sum()),
        distracted=len(distracted),
        median_lead_s=float(np.median(lead_s[is_early & is_on][first])) if len(caught) else None,
        false_per_hour=float((is_on & ~goes_on & is_safe).sum() / is_safe.sum() * STEPS_PER_S * 3600),
        safe_time_warned=float(is_on[is_safe].mean()),
    )
