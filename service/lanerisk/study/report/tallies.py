"""Where a drive's time went: by status and reason, by gaze, and by length of glance."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.samples import Gaze
from lanerisk.study.fleet.warning_outcomes import WarningOutcome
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
    return [(Gaze(code).name.lower(), counts[code] * STEP_S) for code in np.argsort(-counts) if counts[code]]


def glances_by_length(trace: Trace) -> list[tuple[str, int]]:
    """Each class includes its upper limit."""
    ended_s = trace.cycles["ended_glance_s"]
    counts = np.bincount(
        np.searchsorted(GLANCE_LIMITS_S, ended_s[ended_s > 0]), minlength=len(GLANCE_LIMITS_S) + 1
    )
    names = [f"{low:g} to {high:g} s" for low, high in pairwise((0, *GLANCE_LIMITS_S))]
    return list(zip([*names, f"over {GLANCE_LIMITS_S[-1]:g} s"], counts.tolist(), strict=True))


def unfinished_glances_s(trace: Trace) -> list[float]:
    """How far each had come when the tracker was lost or the recording ended, as it does in a crash."""
    eyes_off_s, ended_s = trace.cycles["eyes_off_s"], trace.cycles["ended_glance_s"]
    is_followed = np.append((eyes_off_s[1:] > 0) | (ended_s[1:] > 0), False)
    return eyes_off_s[(eyes_off_s > 0) & ~is_followed].tolist()


def warning_cycles(trace: Trace, warnings: Sequence[WarningOutcome]) -> list[int]:
    """Where each began. They are matched in order, since a clock that is set back repeats its times."""
    warned = np.flatnonzero(trace.cycles["warning"])
    candidates = zip(warned.tolist(), trace.cycles["time_s"][warned].tolist(), strict=True)
    return [next(cycle for cycle, time_s in candidates if time_s == row.time_s) for row in warnings]
