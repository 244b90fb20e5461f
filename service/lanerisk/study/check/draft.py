"""Drafts a profile. What the database and the recording leave uncertain is commented out, with the reason."""

import json
import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from lanerisk.errors import InputError
from lanerisk.inputs.profile.loader import Profile, load_profile
from lanerisk.inputs.profile.schema import TABLES, Car
from lanerisk.inputs.profile.units import unit_size, units_of
from lanerisk.samples import Quantity
from lanerisk.study.check.candidates import Candidates, describe
from lanerisk.study.check.faults import Correction, Fault, find_faults, shows_side
from lanerisk.study.check.lane_changes import signalled_side
from lanerisk.study.check.motion import LINES, MARKINGS, SPEED_POWER, on_grid
from lanerisk.study.check.proposal import UNKNOWN_SIGN, Proposal
from lanerisk.study.check.stuck import find_stuck
from lanerisk.study.check.survey import Survey
from lanerisk.study.check.traffic import Files, Live

_BY_MARKING, _BY_CENTRE = ("left_line", "right_line"), ("lane_offset", "lane_width")

log = logging.getLogger(__name__)


def draft_profile(candidates: Candidates, folder: Path, traffic: Files | Live | None = None) -> str:
    """A profile to be saved in `folder`."""
    chosen = {table: proposals[0] for table, proposals in candidates.likely.items() if proposals}
    _choose_lane(chosen)
    if traffic:
        try:
            _try_out([one for one in chosen.values() if _is_readable(one)], candidates.dbcs, traffic)
        except InputError as error:
            log.warning("The draft goes by the database alone. %s", error)
    for table, needed in (
        ("lane_offset", ["lane_width"]),
        ("lane_width", ["lane_offset"]),
        ("left_quality", ["left_line", "lane_offset"]),
        ("right_quality", ["right_line", "lane_offset"]),
    ):
        has_use = any(other in chosen and not chosen[other].doubts for other in needed)
        if table in chosen and not (chosen[table].doubts or has_use):
            chosen[table].doubts.append(f"Of use only with [{'] or ['.join(needed)}].")

    paths = [os.path.relpath(path, folder) for path in candidates.dbcs]
    paths = [
        str(dbc.resolve()) if path.startswith("../..") else path
        for dbc, path in zip(candidates.dbcs, paths, strict=True)
    ]
    lines = [
        "# A draft. Read each choice, then test it with lanerisk check. Steering and yaw rate are taken as",
        "# positive to the left, unless the database or the recording says otherwise.",
        _dbc_line(paths),
        "",
        "# # Measure it: no database or recording gives the width, and the forecast depends on it.",
        "# [car]",
        f"# width_m = {Car().width_m}",
    ]
    for table, proposal in chosen.items():
        others = [f"or: {describe(other.signal)}" for other in candidates.likely[table][1:]]
        body = map(comment, proposal.lines()) if proposal.doubts else proposal.lines()
        notes = [f"# {note}" for note in proposal.doubts]  # twice, to stay a comment when the table is let in
        lines += ["", *map(comment, notes), *body, *map(comment, [*proposal.remarks, *others])]
    if missing := [table for table in TABLES if table not in chosen]:
        lines += ["", f"# Nothing likely for: {', '.join(missing)}"]
    return "\n".join(lines)


def _choose_lane(chosen: dict[str, Proposal]) -> None:
    """A profile gives the markings, or the lane's centre and width."""
    by_marking, by_centre = (
        all(table in chosen and _is_readable(chosen[table]) for table in way)
        for way in (_BY_MARKING, _BY_CENTRE)
    )
    used, unused = (_BY_CENTRE, _BY_MARKING) if by_centre and not by_marking else (_BY_MARKING, _BY_CENTRE)
    for table in chosen.keys() & unused:
        chosen[table].doubts.append(
            f"[{'] with ['.join(unused)}] can stand in place of [{'] and ['.join(used)}]."
        )


def _is_readable(proposal: Proposal) -> bool:
    return {*proposal.doubts} <= {UNKNOWN_SIGN}


def _try_out(proposals: list[Proposal], dbcs: Sequence[Path], traffic: Files | Live) -> None:
    """Settles, mends or doubts each proposal by the physics of the recording."""
    if not proposals:
        return
    profile = _as_profile(proposals, dbcs)
    survey, from_tables = Survey(traffic.samples(profile, lambda _: None)), traffic.columns(profile)
    if traffic.clock_faults:
        raise InputError(traffic.clock_faults[0])
    giving = {
        quantity: proposal
        for proposal in proposals
        for quantity in TABLES[proposal.table].quantities
        if quantity not in from_tables
    }
    signals = on_grid(survey.samples, profile.vehicle)
    for stuck in list(find_stuck(signals, survey.samples, profile.vehicle)):
        if stuck.is_throughout and stuck.quantity in giving:
            giving[stuck.quantity].doubts.append(f"In the recording, {stuck.seen}.")
            del signals[stuck.quantity]
    faults, evidence = find_faults(signals, profile)
    lane = giving.get(LINES)
    scale = lane.scale if lane else 1
    for fault in faults:
        _mend(fault, giving)
    if lane and lane.table == "lane_offset":
        _orient(giving, signalled_side(signals) * lane.scale / scale)

    tested = {one for found in evidence if found.is_telling for one in (found.pair.first, found.pair.second)}
    for quantity, proposal in giving.items():
        if proposal.table in _BY_MARKING:
            is_settled = shows_side(signals, quantity)
        else:
            is_settled = (LINES if quantity in MARKINGS else quantity) in tested
        if is_settled and UNKNOWN_SIGN in proposal.doubts:
            proposal.doubts.remove(UNKNOWN_SIGN)
        if not (tally := survey.tallies.get(quantity)) or tally.invalid == tally.count:
            proposal.remarks.append("In the recording, it is never valid.")
        elif quantity == Quantity.TURN_SIGNAL and (tally.timing(survey.end_s)[0] or 0) < 1:
            proposal.keys["sent_on_change"] = "true"


def _mend(fault: Fault, giving: dict[Quantity, Proposal]) -> None:
    """Makes the correction if there is just one, and it is a usual mistake. Else doubts every suspect."""
    corrections = [correction for remedy in fault.remedies for correction in remedy]
    if any(correction.delay_s for correction in corrections):
        return  # the signal is right, and `check` gives the delay
    for correction in corrections or [Correction(tuple(giving.keys() - {Quantity.SPEED_MPS}))]:
        for proposal in _proposals(correction.quantities, giving):
            is_swapped = correction.is_mirrored and proposal.table in _BY_MARKING
            if len(fault.remedies) != 1 or is_swapped or not _rescale(proposal, correction.factor):
                proposal.doubts.append(f"In the recording, {fault.seen[0]}.")


def _orient(giving: dict[Quantity, Proposal], side: float) -> None:
    """Markings show which side is left. The lane's centre does not, so only the turn signal can."""
    if side < 0:
        for proposal in _proposals(SPEED_POWER, giving):
            proposal.scale *= -1
    elif not side:
        giving[LINES].remarks.append(
            "Left and right could be mirrored. Signalled lane changes would show it."
        )


def _proposals(quantities: Iterable[Quantity], giving: dict[Quantity, Proposal]) -> Iterator[Proposal]:
    tables = {giving[quantity].table: giving[quantity] for quantity in quantities if quantity in giving}
    return (proposal for table, proposal in tables.items() if TABLES[table].dimension not in ("", "share"))


def _rescale(proposal: Proposal, factor: float) -> bool:
    if factor == -1 or (proposal.table == "curvature" and round(factor, 6) in (0.5, 2)):
        proposal.scale *= factor
        return True
    dimension = TABLES[proposal.table].dimension
    size = (unit_size(proposal.signal.unit, dimension) or 0) * factor
    for unit, its_size in units_of(dimension).items():
        if math.isclose(its_size, size):
            proposal.keys["unit"] = f'"{unit}"  # by the recording, whatever the database says'
            return True
    return False


def _as_profile(proposals: list[Proposal], dbcs: Sequence[Path]) -> Profile:
    lines = [_dbc_line([str(dbc.resolve()) for dbc in dbcs])]
    with TemporaryDirectory() as folder:
        path = Path(folder, "draft.toml")
        path.write_text("\n".join(lines + [line for one in proposals for line in one.lines()]), "utf-8")
        return load_profile([str(path)])


def _dbc_line(paths: list[str]) -> str:
    return f"dbc = {json.dumps(paths[0] if len(paths) == 1 else paths, ensure_ascii=False)}"


def comment(text: str) -> str:
    """A database's words must not start a line of their own."""
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)
