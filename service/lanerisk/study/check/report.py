"""A verdict as plain text."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lanerisk.inputs.frames import id_text
from lanerisk.inputs.profile.columns import Column
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.values import format_value, is_state
from lanerisk.inputs.text import counted
from lanerisk.samples import Quantity
from lanerisk.study.check.physics import Evidence
from lanerisk.study.check.survey import Survey
from lanerisk.study.check.verdict import Problem, Verdict


def profile_text(profile: Profile) -> str:
    rows = [
        (quantity.name.lower(), _source(quantity, profile, {}))
        for quantity in Quantity
        if profile.rule_of(quantity)
    ]
    ending = "The profile can be read. Give a log or a live bus to test it."
    return "\n".join([*_aligned([("Quantity", "Source"), *rows]), "", *_checked(profile), ending])


def verdict_text(verdict: Verdict, profile: Profile, hints: Sequence[str]) -> str:
    heading = "Quantity", "Source", "Rate", "Range", "Gaps", "Invalid"
    rows = [
        (
            quantity.name.lower(),
            _source(quantity, profile, verdict.columns),
            *_figures(quantity, verdict.survey),
        )
        for quantity in Quantity
    ]
    tests = [("Test", "Correlation", "Scale", "Lag"), *map(_test_row, verdict.evidence)]
    sections = [
        _aligned([heading, *rows]) if verdict.survey.tallies or not verdict.problems else [],
        _aligned(tests) if verdict.evidence else [],
        [*_checked(profile), *verdict.notes],
        ["Likely signals for what is missing:", *(f"  {hint}" for hint in hints)] if hints else [],
        *([*_problem_lines(problem)] for problem in verdict.problems),
        [*_conclusion(verdict, profile)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def draft_findings(verdict: Verdict, profile: Profile, *, needs_car: bool) -> list[str]:
    """For the last mapped profile. A tracker by itself is not blamed for lacking the car's signals."""
    rows = [
        (quantity.name.lower(), *_figures(quantity, verdict.survey))
        for quantity in sorted(profile.mapped[-1].quantities)
    ]
    problems = [one for one in verdict.problems if needs_car or "cannot answer without" not in one.seen[0]]
    table = _aligned([("Quantity", "Rate", "Range", "Gaps", "Invalid"), *rows])
    return [*table, *(line for problem in problems for line in _problem_lines(problem))]


def _source(quantity: Quantity, profile: Profile, columns: Mapping[Quantity, Path]) -> str:
    if quantity in columns:
        return columns[quantity].name
    if not (rule := profile.rule_of(quantity)):
        return "-"
    signal, table = rule.triggers[0].signal, profile.table_of(quantity)
    if isinstance(signal, Column) and table:
        return table.keys.get("signal", signal.name).split(" | ")[-1] + ", ..." * (len(rule.triggers) > 1)
    return f"{id_text(signal.key)} {signal}{', ...' * (len(rule.triggers) > 1)}"


def _figures(quantity: Quantity, survey: Survey) -> tuple[str, ...]:
    if not (tally := survey.tallies.get(quantity)):
        return ("none",)
    rate_hz, gaps_s = tally.timing(survey.end_s)
    if is_state(quantity):
        names = [format_value(quantity, state) for state, _ in tally.states.most_common()]
        span = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
    else:
        span = f"{tally.lowest:.3g} to {tally.highest:.3g}" if tally.invalid < tally.count else ""
    gaps = f"{gaps_s.total()}, up to {max(gaps_s):,.1f} s" if gaps_s else "0"
    return f"{rate_hz:.3g} Hz" if rate_hz else "once", span, gaps, f"{tally.invalid / tally.count:.1%}"


def _test_row(evidence: Evidence) -> tuple[str, ...]:
    pair, found = evidence
    if not (found and evidence.is_telling):
        return str(pair), "cannot tell"
    lag = f"{found.lag_s.value:+.2f} s" if pair.lag_s else ""
    return str(pair), f"{found.correlation.value:+.2f}", f"{found.scale.value:.3g}", lag


def _checked(profile: Profile) -> Iterator[str]:
    return (
        f"Checked for {file.name}: {file.preamble.checked}" for file in profile.files if file.preamble.checked
    )


def _problem_lines(problem: Problem) -> Iterator[str]:
    for index, seen in enumerate(problem.seen):
        yield f"{'' if index else 'PROBLEM':9}{seen}"
    for index, changes in enumerate(problem.remedies):
        for word, change in zip(
            ["or else" if index else "Change", *["and"] * len(changes)], changes, strict=False
        ):
            yield f"{word:9}{change}"
    if not problem.remedies:
        yield f"{'':9}Check that these are the right signals, and their units."


def _conclusion(verdict: Verdict, profile: Profile) -> Iterator[str]:
    changes = [change for problem in verdict.problems for remedy in problem.remedies for change in remedy]
    if any(
        change.startswith(file.name) and ", set " in change
        for file in profile.files
        if file.is_shipped
        for change in changes
    ):
        yield "To change a shipped profile, put that table and key in a file and add it with --vehicle."
    told = sum(evidence.is_telling for evidence in verdict.evidence)
    if verdict.problems:
        yield f"Not fit to use: {counted(len(verdict.problems), 'problem')}."
    elif told and told == len(verdict.evidence):
        yield "Fit to use."
    else:
        untested = "some signs, scales and delays" if told else "signs, scales and delays"
        remedy = " A few minutes on a motorway are usually enough." if verdict.evidence else ""
        yield f"Fit to use as far as can be seen: {untested} could not be tested.{remedy}"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(row[column]) for row in rows if column < len(row)) for column in range(len(rows[0]))]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]
