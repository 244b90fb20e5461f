"""An evaluation as tables for the terminal."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import RenderableType
from rich.table import Table

from lanerisk.inputs.text import counted
from lanerisk.study.scoring.evaluation import Evaluation
from lanerisk.study.scoring.probability import Measure

if TYPE_CHECKING:
    from lanerisk.study.scoring.protocols import Comparison


def describe(evaluation: Evaluation) -> Iterator[RenderableType]:
    yield f"Lane keeping: {evaluation.minutes:.1f} minutes, {evaluation.answered:.1%} of it answered."
    yield f"Drivers: {evaluation.drivers}, in {counted(evaluation.folds, 'fold')}."
    yield f"Before a departure: {evaluation.before_departure:.1%}. Mean p_departure: {evaluation.mean_p:.1%}."
    if scores := [(one.name, _measure(one.auc), _measure(one.brier_skill)) for one in evaluation.scores]:
        yield _table(("Forecast", "AUC (90 % interval)", "Brier skill"), scores)
    else:
        yield "The car never left its lane, so there is no AUC or Brier skill."
    bins = [
        (f"{one.forecast:.1%}", f"{one.observed:.1%}", f"{one.moments:,}") for one in evaluation.reliability
    ]
    yield _table(("p_departure", "Departed", "Moments"), bins)
    warnings = [
        (
            one.rule,
            f"{one.caught} of {one.departures}",
            f"{one.distracted_caught} of {one.distracted}",
            f"{one.median_lead_s:.1f} s" if one.median_lead_s else "",
            f"{one.false_per_hour:.1f}",
            f"{one.safe_time_warned:.1%}",
        )
        for one in evaluation.warnings
        if one.is_default
    ]
    yield _table(("Warning", "Caught", "Distracted", "Lead", "False/h", "Time on"), warnings)
    if silent := [one.rule for one in evaluation.warnings if one.is_default and not one.has_fired]:
        yield f"Never fired in this lane keeping, so 0 false warnings is no merit: {'; '.join(silent)}."
    if evaluation.fitted_drives:
        yield flattery(evaluation.fitted_drives)


def flattery(fitted_drives: int) -> str:
    return (
        f"These scores flatter a model that was fitted to {fitted_drives} of the drives. --refit avoids that."
    )


def describe_protocols(comparisons: Sequence[Comparison]) -> RenderableType:
    def against(ratio: float, p: float | None) -> str:
        return "" if p is None else f"{ratio:.2f}× (p {p:.1g})"

    rows = [
        (
            one.protocol if one.error_p is None else "",
            one.model,
            f"{one.squared_error_m2:.4f}",
            against(one.error_ratio, one.error_p),
            f"{one.gaze_kl:.4f}",
            against(one.kl_ratio, one.kl_p),
        )
        for one in comparisons
    ]
    return _table(
        ("Protocol", "Model", "Error, m²", "Ratio; paper 3.1×", "Gaze KL", "Ratio; paper 1.4×"), rows
    )


def _measure(measure: Measure) -> str:
    interval = " ({:.3f} to {:.3f})".format(*measure.interval_90) if measure.interval_90 else ""
    return f"{measure.value:.3f}{interval}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    return table
