"""A study as pictures."""

from pathlib import Path

import jax
import numpy as np
from matplotlib.figure import Figure

from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import PICTURE, PICTURE_METADATA
from lanerisk_lab.arrays import as_numpy
from lanerisk_lab.choices import OVAL_RADIUS_M, ROAD_S, Others, RoadKind
from lanerisk_lab.drivers.catalogue import Entry
from lanerisk_lab.study.experiments import MULTI, NEIGHBOURS, RECORDED, SINGLE, Result
from lanerisk_lab.study.tables import HEADINGS, by_neighbours, spread
from lanerisk_lab.study.trials import on_road
from lanerisk_lab.world.roads import pose_at
from lanerisk_lab.world.simulator import drive, first_step_off_road

PATHS = 10
PICTURES = "us101.png", "time-on-road.png", "oval.png"


def draw_all(entries: list[Entry], results: list[Result], folder: Path, outputs: Outputs) -> None:
    figures = _rates(results), _times_on_road(results), _paths(entries)
    for name, figure in zip(PICTURES, figures, strict=True):
        with outputs.binary(folder / name, PICTURE) as file:
            figure.savefig(file, format="png", dpi=90, metadata=PICTURE_METADATA)


def _plain(name: str) -> str:
    return name.replace("$", r"\$")


def _rates(results: list[Result]) -> Figure:
    figure, fields = Figure((12, 6), layout="constrained"), list(HEADINGS)[:5]
    for row, name in zip(figure.subfigures(2, squeeze=False).flat, (SINGLE, MULTI), strict=True):
        chosen = [one for one in results if one.experiment == name and one.driver != RECORDED]
        row.suptitle(name)
        for axes, field in zip(row.subplots(1, len(fields), sharey=True), fields, strict=True):
            means, deviations = np.nan_to_num([spread(one.seeds, field) for one in chosen]).T
            colours = [f"C{number}" for number in range(len(chosen))]
            axes.barh([_plain(one.driver) for one in chosen], means, xerr=deviations, color=colours)
            axes.set(xlabel=HEADINGS[field], xlim=(0, None), ylim=(len(chosen) - 0.5, -0.5))
    return figure


def _times_on_road(results: list[Result]) -> Figure:
    figure = Figure((11, 4), layout="constrained")
    for axes, others in zip(figure.subplots(1, 2, sharey=True), (Others.RULES, Others.POLICY), strict=True):
        for driver, curve in by_neighbours(results, others).items():
            means, deviations = np.nan_to_num([spread(one.seeds, "mean_time_on_road_s") for one in curve]).T
            axes.errorbar(NEIGHBOURS, means, deviations, marker="o", label=_plain(driver))
        axes.set(xlabel=f"Other vehicles, driven by the {others}", xticks=NEIGHBOURS)
    figure.axes[0].set_ylabel(f"Time on US-101 before leaving it, s (at most {ROAD_S})")
    figure.legend(handles=axes.containers, loc="outside right upper")
    return figure


def _paths(entries: list[Entry]) -> Figure:
    columns = min(len(entries), 4)
    rows = -(-len(entries) // columns)
    figure = Figure((3.2 * columns, 1.7 * rows + 0.3), layout="constrained")
    figure.suptitle(f"{PATHS} runs alone; × is where one left the road", fontsize="medium")
    trial = on_road(RoadKind.OVAL, OVAL_RADIUS_M, 1, Others.POLICY, ROAD_S, PATHS, 0)
    scenes = list(trial.scenes)
    road = scenes[0].road
    for number, entry in enumerate(entries):
        axes = figure.add_subplot(rows, columns, number + 1, aspect=1, title=_plain(entry.name))
        axes.set_axis_off()
        for side in -1, 1:
            axes.plot(*pose_at(road, np.arange(road.lap_m + 1), side * road.half_width_m)[:2], "0.6", lw=0.8)
        for seed, scene in enumerate(scenes):
            run = as_numpy(drive(entry.driver, scene, jax.random.key(seed), 1, trial.steps))
            end = first_step_off_road(run)
            x_m, y_m, *_ = as_numpy(pose_at(road, run.cars.along_m[:, 0], run.cars.across_m[:, 0]))
            axes.plot(
                x_m[:end], y_m[:end], f"C{number}", x_m[end : end + 1], y_m[end : end + 1], "kx", lw=0.7
            )
    return figure
