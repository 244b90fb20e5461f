"""All that a study found, and its tables."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import astuple

from lanerisk.inputs.text import counted
from lanerisk.outputs.kinds import Kind, table_of
from lanerisk.study.experiment.comparisons import Comparison, Means
from lanerisk.study.experiment.measures import RENAMED
from lanerisk.study.experiment.nhtsa import GlanceTest
from lanerisk.study.experiment.trials import GlanceRow, RegionRow, Trial
from lanerisk.study.fleet.periods import Period
from lanerisk.study.fleet.warning_outcomes import WarningOutcome

Row = Sequence[object]


class Findings(NamedTuple):
    name: str
    participants: list[str]
    """Those with a trial."""
    conditions: list[str]
    """The baseline comes first."""
    trials: list[Trial]
    means: Means
    comparisons: list[Comparison]
    glance_tests: list[GlanceTest]
    remarks: list[str]

    def outline(self) -> str:
        lines = [f"{counted(len(self.trials), 'trial')} by {counted(len(self.participants), 'participant')}."]
        for test in self.glance_tests:
            tested = [
                row for row in self.comparisons if row.condition == test.condition and row.p_value is not None
            ]
            differing = [row for row in tested if row.is_significant]
            lines += ["", f"{test.condition}: NHTSA glance test: {test.verdict}."]
            share = f"{len(differing)} of {counted(len(tested), 'measure')}"
            lines += [f"Significantly different from {self.conditions[0]}: {share}."]
            lines += [
                f"  {row.measure:<28}{row.difference:>+9.3g}  ({row.low:.3g} to {row.high:.3g}), "
                f"p = {row.p_value:.2g}"
                for row in differing
            ]
        return "\n".join(lines)


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Callable[[Findings], Iterable[Row]]

    @property
    def kind(self) -> Kind:
        return table_of("this table of a study", self.columns)


def _by_trial(columns: Sequence[str], rows: Callable[[Trial], Iterable[Row]]) -> Table:
    return Table(
        ["participant", "condition", "trial", *columns],
        lambda found: (
            (trial.participant, trial.condition, trial.number, *row)
            for trial in found.trials
            for row in rows(trial)
        ),
    )


_MEASURED = [name for name in Period.__struct_fields__ if name not in ("period", "marker", "remarks")]
_OF_WARNING = [name for name in WarningOutcome.__struct_fields__ if name not in ("drive", "period", "marker")]

TABLES = {
    "trials": _by_trial(
        ["order", *(RENAMED.get(name, name) for name in _MEASURED)],
        lambda trial: [(trial.order, *attrgetter(*_MEASURED)(trial.measures))],
    ),
    "glances": _by_trial(GlanceRow._fields, attrgetter("glances")),
    "regions": _by_trial(RegionRow._fields, attrgetter("regions")),
    "warnings": _by_trial(_OF_WARNING, lambda trial: map(attrgetter(*_OF_WARNING), trial.warnings)),
    "comparisons": Table(Comparison.__struct_fields__, lambda found: map(astuple, found.comparisons)),
    "nhtsa": Table(GlanceTest._fields, attrgetter("glance_tests")),
}
