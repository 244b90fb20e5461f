"""An evaluation as a picture: the reliability plot, and the trade-off from which to pick a threshold."""

from itertools import groupby
from operator import attrgetter
from typing import BinaryIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lanerisk.outputs.kinds import PICTURE_METADATA
from lanerisk.study.scoring.evaluation import Evaluation
from lanerisk.study.scoring.rivals import OURS


def draw(evaluation: Evaluation, file: BinaryIO) -> None:
    figure = Figure(figsize=(13, 4.4), layout="constrained")
    reliability, everything, distracted = figure.subplots(1, 3)
    _draw_reliability(reliability, evaluation)
    _draw_trade_off(everything, evaluation, "caught", "departures", "All departures")
    _draw_trade_off(distracted, evaluation, "distracted_caught", "distracted", "Distracted departures")
    figure.legend(*everything.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(alpha=0.25)
    figure.savefig(file, format="png", dpi=100, metadata=PICTURE_METADATA)


def _draw_reliability(axes: Axes, evaluation: Evaluation) -> None:
    bins, ticks = evaluation.reliability, [0, 0.01, 0.05, 0.1, 0.25, 0.5, 1]
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot([one.forecast for one in bins], [one.observed for one in bins], "o-", clip_on=False)
    for set_scale in axes.set_xscale, axes.set_yscale:
        set_scale("function", functions=(lambda p: abs(p) ** 0.5, lambda root: root**2))
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=ticks, yticks=ticks)
    axes.set(title="Reliability", xlabel="p_departure", ylabel="Share that departed")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))


def _draw_trade_off(axes: Axes, evaluation: Evaluation, caught: str, of: str, title: str) -> None:
    scores = sorted(evaluation.warnings, key=lambda one: (OURS not in one.rule, one.rule, one.threshold))
    for rule, group in groupby(scores, attrgetter("rule")):
        curve = list(group)
        points = [(one.false_per_hour, getattr(one, caught) / max(getattr(one, of), 1)) for one in curve]
        (line,) = axes.plot(*zip(*points, strict=True), ".-", label=rule, linewidth=2 if OURS in rule else 1)
        labelled = set()
        for one, point in zip(curve[::-1], points[::-1], strict=True):
            if one.is_default:
                axes.plot(*point, "o", color=line.get_color(), markersize=9, fillstyle="none")
            if OURS in rule and point[1] not in labelled:  # of those that catch as many, the quietest
                labelled.add(point[1])
                label = f"{one.threshold:g}"
                axes.annotate(
                    label,
                    point,
                    (-4, 5),
                    textcoords="offset points",
                    size=7,
                    ha="right",
                    color=line.get_color(),
                )
    axes.set_xscale("symlog", linthresh=10, linscale=0.3)
    axes.set(title=f"{title} ({getattr(scores[0], of)})", xlim=(0, None), ylim=(-0.02, 1.05))
    axes.set(xlabel="False warnings an hour (rings: the usual threshold)", ylabel="Caught 1 s ahead")
