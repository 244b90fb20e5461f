"""The three glance criteria of NHTSA's visual-manual driver distraction guidelines (78 FR 24818)."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from lanerisk.study.experiment.measures import EYES_OFF
from lanerisk.study.experiment.trials import Trial
from lanerisk.study.fleet.gaze import LONG_GLANCE_S

PARTICIPANTS, MUST_MEET = 24, 21
MOST_LONG_PERCENT, LONGEST_MEAN_S, MOST_EYES_OFF_S = 15, 2.0, 12.0

Verdict = Literal["pass", "fail", "too few participants"]


class GlanceTest(NamedTuple):
    """A row of nhtsa.csv. Each `met_` counts participants."""

    condition: str
    participants: int
    needed: int
    verdict: Verdict
    met_long_glances: int
    met_mean_glance: int
    met_total_eyes_off: int
    long_glances: Verdict
    mean_glance: Verdict
    total_eyes_off: Verdict


def glance_test(condition: str, trials: Iterable[Trial]) -> GlanceTest:
    """The guidelines have a task done once, so each participant's first trial with enough gaze counts."""
    firsts: dict[str, Trial] = {}
    for trial in trials:
        if trial.condition == condition and EYES_OFF.is_covered(trial.measures):
            firsts.setdefault(trial.participant, trial)
    count, results = len(firsts), [*map(criteria_met, firsts.values())]
    needed = max(MUST_MEET, -(-count * MUST_MEET // PARTICIPANTS))
    long, mean, total = (sum(result[place] for result in results) for place in range(3))

    def verdict(*met: int) -> Verdict:
        return "too few participants" if count < PARTICIPANTS else "pass" if min(met) >= needed else "fail"

    overall = verdict(long, mean, total)
    return GlanceTest(
        condition, count, needed, overall, long, mean, total, verdict(long), verdict(mean), verdict(total)
    )


def criteria_met(trial: Trial) -> Sequence[bool]:
    """A glance whose end was not seen counts once it is known to be long."""
    lengths_s = [one.duration_s for one in trial.glances if one.has_ended or one.duration_s > LONG_GLANCE_S]
    allowed = -(-len(lengths_s) * MOST_LONG_PERCENT // 100)  # rounded up
    return (
        sum(length_s > LONG_GLANCE_S for length_s in lengths_s) <= allowed,
        sum(lengths_s) <= LONGEST_MEAN_S * len(lengths_s) + 1e-9,
        (trial.measures.total_eyes_off_s or 0) <= MOST_EYES_OFF_S,
    )
