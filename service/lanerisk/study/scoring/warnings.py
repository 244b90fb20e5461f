"""What each warning rule catches, how early, and at what cost in false warnings."""

from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S
from lanerisk.jit.decorators import Mask
from lanerisk.study.scoring.moments import Moments
from lanerisk.study.scoring.rivals import LEVELS, OURS, Setting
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
    has_fired: bool
    """At any moment that was scored."""


def score_warnings(moments: Moments, settings: Iterable[Setting]) -> Iterator[WarningScore]:
    lead_s, is_safe = (moments.departure_cycle - moments.cycle) * STEP_S, moments.departure_cycle < 0
    early = np.flatnonzero(~is_safe & (lead_s >= LEAST_LEAD_S))
    departures = ((moments.drive << 32) + moments.departure_cycle)[early]
    count, distracted = len(np.unique(departures)), np.unique(departures[moments.is_distracted[early]])
    follows, safe = np.diff((moments.drive << 32) + moments.cycle) == 1, int(is_safe.sum())

    def score(setting: Setting, is_on: Mask) -> WarningScore:
        caught, first = np.unique(departures[is_on[early]], return_index=True)
        is_false, goes_on = is_on & is_safe, np.r_[False, is_on[:-1] & follows]
        return WarningScore(
            *setting,
            caught=len(caught),
            departures=count,
            distracted_caught=int(np.isin(distracted, caught).sum()),
            distracted=len(distracted),
            median_lead_s=float(np.median(lead_s[early][is_on[early]][first])) if len(caught) else None,
            false_per_hour=int(np.count_nonzero(is_false & ~goes_on)) / safe * STEPS_PER_S * 3600,
            safe_time_warned=int(np.count_nonzero(is_false)) / safe,
            has_fired=bool(is_on.any()),
        )

    for setting, levels in zip(settings, np.ascontiguousarray(moments.levels.T), strict=True):
        if setting.rule in (OURS, OWN):
            yield score(setting._replace(rule=f"{setting.rule}, any warning"), levels >= LEVELS["caution"])
            setting = setting._replace(rule=f"{setting.rule}, alerts")
        yield score(setting, levels == LEVELS["alert"])
