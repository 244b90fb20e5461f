"""Where a drive's time went: by status and reason, by gaze, and by length of glance."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.samples import Gaze
from lanerisk.study.events.glances import Glance
from lanerisk.study.report.trace import STATUSES, Trace

GLANCE_LIMITS_S = 0.5, 1.0, 1.5, 2.0, 3.0, 4.0


def seconds_by_reason(trace: Trace) -> dict[str, list[tuple[str, float]]]:
    """For each status, the commonest first. A cycle can have several reasons."""
    cycles: dict[str, Counter[str]] = {status: Counter() for status in STATUSES}
    for (status, reasons), count in trace.findings.items():
        cycles[status].update(dict.fromkeys(reasons, count))
    return {
        status: [(reason, count * STEP_S) for reason, count in counts.most_common()]
        for status, counts in cycles.items()
    }


def seconds_by_gaze(trace: Trace) -> list[tuple[str, float]]:
    counts = np.bincount(trace.cycles["gaze"])
    return [
        (Gaze(code).name.lower(), counts[code] * STEP_S)
        for code in np.argsort(-counts).tolist()
        if counts[code]
    ]


def glances_by_length(glances: Sequence[Glance]) -> list[tuple[str, int]]:
    """Those whose end was seen. Each class includes its upper limit."""
    counts = Counter(
        bisect_left(GLANCE_LIMITS_S, glance.duration_s) for glance in glances if glance.has_ended
    )
    names = [f"{low:g} to {high:g} s" for low, high in pairwise((0, *GLANCE_LIMITS_S))]
    return [(name, counts[index]) for index, name in enumerate([*names, f"over {GLANCE_LIMITS_S[-1]:g} s"])]
