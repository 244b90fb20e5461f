"""Fills the template of a study's page."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import jinja2

from lanerisk.inputs.text import counted
from lanerisk.study import lane_keeping
from lanerisk.study.experiment import measures, nhtsa
from lanerisk.study.experiment.comparisons import Comparison
from lanerisk.study.experiment.dots import Axis, axis_over, swarm
from lanerisk.study.experiment.findings import Findings
from lanerisk.study.experiment.measures import MEASURES, Measure
from lanerisk.study.experiment.trials import RegionRow, Trial
from lanerisk.study.fleet import reversals
from lanerisk.study.fleet.gaze import REGIONS
from lanerisk.study.report import wording


class Plot(NamedTuple):
    """One measure, in the unit that the page shows."""

    measure: Measure
    scale: int
    decimals: int
    values: dict[str, dict[str, float]]
    """By condition and participant, as are the differences from the baseline."""
    differences: dict[str, dict[str, float]]
    comparisons: dict[str, Comparison]
    value_axis: Axis
    difference_axis: Axis


class Quality(NamedTuple):
    trials: Counter[str]
    duration_s: float
    shares: list[float]
    """Of the time: with each sensor, and keeping a lane."""
    unfinished_glances: int
    other_crossings: int


def study_page(found: Findings, private: Iterable[Path]) -> str:
    """The folders that hold the `private` paths are not named."""
    by_participant, by_condition, private = defaultdict(list), defaultdict(list), [*private]
    for trial in found.trials:
        by_participant[trial.participant].append(trial)
        by_condition[trial.condition].append(trial)
    return _template().render(
        found=found,
        version=version("lanerisk"),
        remarks=[wording.without_folders(remark, private) for remark in found.remarks],
        plots=[_plot(found, measure) for measure in MEASURES if found.means[measure.name]],
        unmeasured=[measure.title.lower() for measure in MEASURES if not found.means[measure.name]],
        tested=[row for row in found.comparisons if row.p_value is not None],
        regions={name: _pooled_regions(by_condition[name]) for name in found.conditions},
        whole=_quality(found.trials),
        quality={name: _quality(own) for name, own in by_participant.items()},
        complete=sum(
            len({one.condition for one in own}) == len(found.conditions) for own in by_participant.values()
        ),
        lengths_s={name: fmean(_each(own, "duration_s")) for name, own in by_condition.items()},
        settings=[*dict.fromkeys(trial.settings for trial in found.trials)],
    )


def _plot(found: Findings, measure: Measure) -> Plot:
    scale, means = 100 if measure.unit == "%" else 1, found.means[measure.name]
    values = {
        condition: {name: scale * value for name, value in means.get(condition, {}).items()}
        for condition in found.conditions
    }
    usual = values[found.conditions[0]]
    rows = {
        row.condition: row for row in found.comparisons if row.measure == measure.name and row.participants
    }
    differences = {
        condition: {name: value - usual[name] for name, value in values[condition].items() if name in usual}
        for condition in rows
    }
    ends = [scale * end for row in rows.values() for end in (row.low, row.high) if end is not None]
    largest = max(fmean(own.values()) for own in values.values() if own)
    return Plot(
        measure,
        scale,
        min(max(2 - math.floor(math.log10(largest)), 0), 3) if largest > 0 else 0,  # three digits
        values,
        differences,
        rows,
        axis_over(value for own in values.values() for value in own.values()),
        axis_over([*ends, *(value for own in differences.values() for value in own.values())]),
    )


def _pooled_regions(trials: Sequence[Trial]) -> list[RegionRow]:
    known_s, by_region = sum(_each(trials, "gaze_known_s")), defaultdict(list)
    for trial in trials:
        for row in trial.regions:
            by_region[row.region].append(row)
    pooled = []
    for region in sorted(by_region, key=REGIONS.__getitem__):
        rows = by_region[region]
        count, total_s = sum(row.glances for row in rows), sum(row.total_s for row in rows)
        mean_s = sum(row.glances * (row.glance_mean_s or 0) for row in rows) / count if count else None
        longest_s = max(row.glance_max_s or 0 for row in rows) or None
        pooled.append(
            RegionRow(region, count, 60 * count / known_s, total_s, total_s / known_s, mean_s, longest_s)
        )
    return pooled


def _quality(trials: Sequence[Trial]) -> Quality:
    duration_s = sum(_each(trials, "duration_s"))
    return Quality(
        Counter(trial.condition for trial in trials),
        duration_s,
        [sum(_each(trials, field)) / duration_s for field in (*measures.SENSORS, "lane_keeping_s")],
        round(sum(_each(trials, "unfinished_glances"))),
        round(sum(_each(trials, "other_crossings"))),
    )


def _each(trials: Sequence[Trial], field: str) -> list[float]:
    return [getattr(trial.measures, field) or 0 for trial in trials]


def number(value: float, decimals: int, plus: str = "") -> str:
    return f"{value:{plus if round(value, decimals) else ''}z.{decimals}f}".replace("-", "−")


def p_text(p_value: float) -> str:
    return "<\xa00.001" if p_value < 0.001 else f"{p_value:.{3 if p_value < 0.1 else 2}f}"


@cache
def _template() -> jinja2.Template:
    environment = wording.environment(__package__)
    environment.filters |= {"number": number, "p_text": p_text, "counted": counted, "swarm": swarm}
    environment.globals |= {
        "nhtsa": nhtsa,
        "keeping": lane_keeping,
        "reversals": reversals,
        "measures": measures,
    }
    return environment.get_template("study.html")
