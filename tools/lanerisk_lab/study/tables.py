"""A study as Markdown tables."""

from collections.abc import Iterable, Iterator

import numpy as np

from lanerisk_lab.choices import Others
from lanerisk_lab.study.experiments import MULTI, NEIGHBOURS, ROADS, SINGLE, Result, thinned
from lanerisk_lab.study.measures import Measures

HEADINGS = {
    "position_error_m": "Position error, m",
    "lane_error_m": "Lane error, m",
    "collision_rate": "Collision, %",
    "off_road_rate": "Off road, %",
    "hard_brake_rate": "Hard braking, %",
    "mean_speed_mps": "Speed, m/s",
    "survival_rate": "Survival, %",
    "mean_time_on_road_s": "Time on the road, s",
}


def spread(seeds: list[Measures], field: str) -> tuple[float, float]:
    """The mean over the seeds and their standard deviation, in the heading's unit. Unknown is NaN."""
    values = np.array([getattr(one, field) for one in seeds], float) * (100 if "rate" in field else 1)
    return values.mean(), values.std(ddof=1) if len(values) > 1 else np.nan


def cell(seeds: list[Measures], field: str) -> str:
    digits = 1 if field in ("mean_speed_mps", "survival_rate", "mean_time_on_road_s") else 2
    return " ± ".join(f"{value:.{digits}f}" for value in spread(seeds, field) if np.isfinite(value))


def by_neighbours(results: list[Result], others: Others) -> dict[str, list[Result]]:
    names = [thinned(others, count) for count in NEIGHBOURS]
    chosen = [one for one in results if one.experiment in names]
    return {first.driver: [one for one in chosen if one.driver == first.driver] for first in chosen}


def markdown(results: list[Result]) -> Iterator[str]:
    for name in SINGLE, MULTI, *ROADS:
        fields = list(HEADINGS)[2:] if name in ROADS else list(HEADINGS)[:-2]
        chosen = [one for one in results if one.experiment == name]
        rows = ([one.driver, *(cell(one.seeds, field) for field in fields)] for one in chosen)
        yield from _table(name, [HEADINGS[field] for field in fields], rows)
    for others in Others.RULES, Others.POLICY:
        curves = by_neighbours(results, others).items()
        rows = (
            [driver, *(cell(one.seeds, "mean_time_on_road_s") for one in curve)] for driver, curve in curves
        )
        title = f"US-101, seconds on the road by the number of others, driven by the {others}"
        yield from _table(title, list(map(str, NEIGHBOURS)), rows)


def _table(title: str, headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    cells = [["Driver", *headings], *([f"`{name}`", *rest] for name, *rest in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    yield f"\n## {title}\n"
    for row in cells:
        yield f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |"
