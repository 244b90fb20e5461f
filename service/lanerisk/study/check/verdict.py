"""Judges traffic and a profile together."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lanerisk.driver.policy import FASTEST_MPS
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.values import is_state
from lanerisk.monitor.tuning import ACTIVE_FROM_MPS
from lanerisk.samples import Gaze, Quantity
from lanerisk.study.check.advice import Adviser, edit
from lanerisk.study.check.alignment import Alignment
from lanerisk.study.check.faults import SPEED, find_faults
from lanerisk.study.check.lane_changes import signalled_side
from lanerisk.study.check.motion import MARKINGS, on_grid
from lanerisk.study.check.physics import CURVATURE, HEADING, STEERING, YAW_RATE, Evidence
from lanerisk.study.check.stuck import Stuck, find_stuck
from lanerisk.study.check.survey import Survey
from lanerisk.study.check.traffic import Files, Live

LEAST_ROAD_SHARE = 0.25
SHORTEST_GAZE_S = 60.0
DOUBTFUL_MPS = 50.0


class Problem(NamedTuple):
    seen: list[str]
    remedies: list[list[str]]
    """Alternatives, the likeliest first. Each is one or more changes."""


class Verdict(NamedTuple):
    survey: Survey
    columns: Mapping[Quantity, Path]
    evidence: list[Evidence]
    problems: list[Problem]
    notes: list[str]


def judge(traffic: Files | Live, profile: Profile, on_progress: Callable[[float], None]) -> Verdict:
    alignments, columns = traffic.alignments(profile), traffic.columns(profile)
    if misaligned := [*map(_realign, filter(lambda one: one.is_off, alignments))]:
        return Verdict(Survey([]), columns, [], misaligned, [])
    survey = Survey(traffic.samples(profile, on_progress))
    if traffic.clock_faults:  # every other test relies on the times
        causes = [fault.rpartition(". ") for fault in traffic.clock_faults]
        return Verdict(survey, columns, [], [Problem([seen], [[remedy]]) for seen, _, remedy in causes], [])
    signals = on_grid(survey.samples, profile.vehicle)
    stuck = list(find_stuck(signals, survey.samples, profile.vehicle))
    # Or a marking that stands still would halve the offset, and pass for a wrong scale.
    dead = {one.quantity for one in stuck if one.is_throughout}
    faults, evidence = find_faults({one: signals[one] for one in signals if one not in dead}, profile)
    problems = [*_lacks(survey, profile), *_signless(profile, columns), *_inverted_gaze(survey, profile)]
    # A witness with a wrong scale would accuse any coarse sensor of a stretch.
    problems += [_unstick(one, profile, columns) for one in stuck if one.is_throughout or not faults]
    if not faults and signalled_side(signals) < 0:
        problems.append(_mirrored(profile, columns))
    adviser = Adviser(profile, columns)
    problems += [Problem(fault.seen, adviser.advise(fault.remedies)) for fault in faults]
    return Verdict(
        survey,
        columns,
        evidence,
        problems,
        [*traffic.remarks, *map(Alignment.finding, alignments), *_notes(survey, profile)],
    )


def _realign(alignment: Alignment) -> Problem:
    time = alignment.profile.tables["time"]
    return Problem(
        [alignment.finding()], [[edit(time, *setting) for setting in alignment.settings().items()]]
    )


def _lacks(survey: Survey, profile: Profile) -> Iterator[Problem]:
    for name, quantities in (("speed", [SPEED]), ("lane marking", [*MARKINGS])):
        tables = [table for table in map(profile.table_of, quantities) if table]
        if any(_is_usable(survey, one) and _is_usable(survey, MARKINGS.get(one), True) for one in quantities):
            continue
        if survey.tallies.keys() & quantities:
            seen, key, remedy = (
                f"no {name} is ever valid",
                "valid",
                "check the signal, its validity and its quality",
            )
        else:
            seen, key, remedy = f"no {name} arrives", "signal", "check the signal and its bus"
        remedy = (
            f"{tables[0].place(key)}: {remedy}" if tables else "add a profile that gives one, with --vehicle"
        )
        yield Problem([f"{seen}, and the service cannot answer without one"], [[remedy]])


def _unstick(stuck: Stuck, profile: Profile, columns: Mapping[Quantity, Path]) -> Problem:
    table, column = profile.table_of(stuck.quantity), stuck.quantity.name.lower()
    if stuck.quantity in columns or table is None or not profile.rule_of(stuck.quantity):
        cure = "leave it out" if stuck.is_throughout else "give nan while it has no reading"
        remedy = f"{columns.get(stuck.quantity, 'the sender')}: mend {column}, or {cure}"
    elif stuck.is_throughout:
        remedy = f"{table.place('signal')}: choose another signal for [{table.name}], or remove that table"
    else:
        remedy = f"{table.place('valid')}: under [{table.name}], name its `valid` flag or its `counter`"
    return Problem([stuck.seen], [[remedy]])


def _mirrored(profile: Profile, columns: Mapping[Quantity, Path]) -> Problem:
    table = None if Quantity.TURN_SIGNAL in columns else profile.table_of(Quantity.TURN_SIGNAL)
    place = table.place("when") if table else columns.get(Quantity.TURN_SIGNAL, "the sender")
    remedies = [
        [f"{place}: swap left and right in the turn signal"],
        ["mirror the lane, and flip steering, yaw rate, heading and curvature with it"],
    ]
    return Problem(["the car changes lane away from its turn signal"], remedies)


def _signless(profile: Profile, columns: Mapping[Quantity, Path]) -> Iterator[Problem]:
    """A size without its sign follows no other sensor, so physics could only say that it cannot tell."""
    for quantity in (STEERING, YAW_RATE, HEADING, CURVATURE):
        table = None if quantity in columns else profile.table_of(quantity)
        rule = profile.rule_of(quantity)
        if table and rule and not table.keys.keys() & {"negative_when", "plus", "offset"}:
            signal = rule.triggers[0].signal
            if not (signal.signed or signal.floating or signal.offset):
                remedy = edit(table, "negative_when", '{ signal = "ITS_SIGN_BIT", values = [1] }')
                yield Problem([f"{signal} has no sign, so left and right look alike"], [[remedy]])


def _inverted_gaze(survey: Survey, profile: Profile) -> Iterator[Problem]:
    gaze = survey.tallies.get(Quantity.GAZE)
    if gaze and gaze.states and (rate_hz := gaze.timing(survey.end_s)[0]):
        share = gaze.states[Gaze.ROAD] / gaze.states.total()
        if share < LEAST_ROAD_SHARE and gaze.states.total() / rate_hz >= SHORTEST_GAZE_S:
            table = profile.table_of(Quantity.GAZE)
            remedy = f"{table.place('when') + ': ' if table else ''}check which values mean the road"
            yield Problem([f"the eyes are on the road for only {share:.0%} of the time"], [[remedy]])


def _is_usable(survey: Survey, quantity: Quantity | None, if_absent: bool = False) -> bool:
    tally = None if quantity is None else survey.tallies.get(quantity)
    return tally.invalid < tally.count if tally else if_absent


def _notes(survey: Survey, profile: Profile) -> Iterator[str]:
    if not _is_usable(survey, Quantity.GAZE):
        yield "Without gaze, every answer is `degraded`."
    if _is_usable(survey, SPEED) and survey.tallies[SPEED].highest < ACTIVE_FROM_MPS:
        yield "The car stays under 50 km/h, where the service is `inactive`."
    if _is_usable(survey, SPEED) and DOUBTFUL_MPS < (top_mps := survey.tallies[SPEED].highest) <= FASTEST_MPS:
        yield f"Speed reaches {top_mps * 3.6:.0f} km/h. If the car was not that fast, its unit is wrong."
    for quantity, tally in survey.tallies.items():
        table, name = profile.table_of(quantity), quantity.name.lower()
        silent_s = sum(gap_s * count for gap_s, count in tally.timing(survey.end_s)[1].items())
        if tally.invalid == tally.count:
            yield f"{name} is never valid."
        elif quantity == Quantity.ASSIST_ACTIVE and tally.lowest == 1:
            yield "Lane centring is always on, so the service is always `inactive`."
        elif silent_s > survey.duration_s / 2 and quantity not in profile.vehicle.sent_on_change:
            remedy = (
                f" If it is sent only on change, {edit(table, 'sent_on_change', 'true')}." if table else ""
            )
            yield f"{name} is silent for most of the time.{remedy if is_state(quantity) else ''}"
