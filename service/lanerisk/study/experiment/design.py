"""Sorts trials into conditions, and remarks on whatever would make their comparison mislead."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from lanerisk.errors import InputError
from lanerisk.inputs.text import counted, did_you_mean
from lanerisk.study.drives import as_seen
from lanerisk.study.experiment.measures import LEAST_FOR_MEAN, LEAST_FOR_TOTAL, MEASURES, SENSORS, coverage
from lanerisk.study.experiment.trials import Trial

MOST_CONDITIONS = 100
LONGEST_LIST = 12
UNEQUAL_LENGTHS = 1.2
"""Trials that last this many times as long as others have totals that are not comparable."""

log = logging.getLogger(__name__)


def arrange(trials: list[Trial], baseline: str, ignored: Collection[str]) -> tuple[list[Trial], list[str]]:
    """Numbers the trials that count. Returns them, and the conditions with the baseline first."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in trials:
        spellings[as_seen(trial.condition)][trial.condition] += 1
    names = {key: own.most_common(1)[0][0] for key, own in sorted(spellings.items())}
    for name in ignored:
        if as_seen(name) not in spellings:
            log.warning(
                "No marker is %r, which was to be ignored.%s", name, did_you_mean(name, names.values())
            )
        names.pop(as_seen(name), None)
    if as_seen(baseline) not in names:
        remedy = did_you_mean(baseline, names.values()) or " Give one of them as the baseline."
        raise InputError(
            f"No trial is marked {baseline!r}. The conditions: {_listed(names.values())}.{remedy}"
        )
    if len(names) > MOST_CONDITIONS:
        raise InputError(
            f"The markers name {len(names):,} conditions, and the limit is {MOST_CONDITIONS}: "
            f"{_listed(names.values())}. Give every trial of a condition the same marker."
        )
    for key, name in names.items():
        if others := sorted(spellings[key].keys() - {name}):
            log.warning("The marker %s is taken for %r.", _listed(map(repr, others)), name)
    kept, counts = [], Counter[object]()
    for trial in trials:
        if condition := names.get(as_seen(trial.condition)):
            counts.update([trial.participant, (trial.participant, condition)])
            trial.condition, trial.order = condition, counts[trial.participant]
            trial.number = counts[trial.participant, condition]
            kept.append(trial)
    return kept, [names.pop(as_seen(baseline)), *names.values()]


def remark_on_design(trials: Sequence[Trial], participants: Sequence[str], conditions: Sequence[str]) -> None:
    by_condition = {name: [trial for trial in trials if trial.condition == name] for name in conditions}
    for name, own in by_condition.items():
        present = {trial.participant for trial in own}
        if missing := [one for one in participants if one not in present]:
            which = "every comparison" if name == conditions[0] else "its comparisons"
            log.warning("No trial of %r, so left out of %s: %s.", name, which, ", ".join(missing))
    if len(conditions) == 1:
        log.warning("Every trial is of %r, so there is nothing to compare.", conditions[0])
    lengths_s = {
        name: fmean(one.measures.duration_s or 0 for one in own) for name, own in by_condition.items()
    }
    usual_s = lengths_s[conditions[0]]
    if odd := [
        name for name, own_s in lengths_s.items() if max(own_s / usual_s, usual_s / own_s) > UNEQUAL_LENGTHS
    ]:
        log.warning(
            "Trials of %r last %.0f s on average, unlike those of %s. Totals, counts and the least time to "
            "line crossing go by a trial's length, so compare the rates and shares.",
            conditions[0],
            usual_s,
            _listed(f"{name!r} ({lengths_s[name]:.0f} s)" for name in odd),
        )
    if len({trial.settings for trial in trials}) > 1:
        log.warning("The drives were recorded with different horizons, models, adaptation or car widths.")


def remark_on_data_loss(trials: Sequence[Trial]) -> None:
    for sensor, title in SENSORS.items():
        shares = [coverage(trial.measures, sensor) for trial in trials]
        if not any(shares):
            log.warning("No trial has %s, so the measures that need it are missing.", title)
            continue
        bands = [(0.0, LEAST_FOR_MEAN, "all comparisons that need it")]
        if any(measure.is_total and measure.sensor == sensor for measure in MEASURES):
            bands.append((LEAST_FOR_MEAN, LEAST_FOR_TOTAL, "the totals and counts that need it"))
        for least, limit, what in bands:
            if poor := [one for one, share in zip(trials, shares, strict=True) if least <= share < limit]:
                log.warning(
                    "%s with %s for under %.0f%% of the time, so left out of %s: %s.",
                    counted(len(poor), "trial"),
                    title,
                    100 * limit,
                    what,
                    _listed(f"{one.participant} (trial {one.number} of {one.condition!r})" for one in poor),
                )


def _listed(names: Iterable[str]) -> str:
    every = [*names]
    rest = f" and {len(every) - LONGEST_LIST:,} more" if len(every) > LONGEST_LIST else ""
    return ", ".join(every[:LONGEST_LIST]) + rest
