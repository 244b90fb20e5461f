"""Settles, mends or doubts the tables of a draft by the physics of a recording."""

import math
from collections.abc import Iterable, Iterator

from lanerisk.errors import InputError
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.units import unit_size, units_of
from lanerisk.samples import Quantity
from lanerisk.study.check.faults import Correction, Fault, find_faults, shows_side
from lanerisk.study.check.lane_changes import signalled_side
from lanerisk.study.check.motion import LINES, MARKINGS, SPEED_POWER, on_grid
from lanerisk.study.check.proposal import BY_MARKING, UNKNOWN_SIGN, Proposal
from lanerisk.study.check.stuck import find_stuck
from lanerisk.study.check.survey import Survey
from lanerisk.study.check.traffic import Files, Live


def try_out(proposals: list[Proposal], profile: Profile, traffic: Files | Live) -> None:
    """`profile` holds the proposals as they stand."""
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
        if proposal.table in BY_MARKING:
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
    # Markings that seem swapped may as well be right, and every angle count to the right.
    is_swapped = len(fault.remedies) == 1 and any(
        one.is_mirrored and proposal.table in BY_MARKING
        for one in corrections
        for proposal in _proposals(one.quantities, giving)
    )
    if is_swapped or not corrections:
        corrections = [Correction(tuple(giving.keys() - {Quantity.SPEED_MPS}))]
    for correction in corrections:
        for proposal in _proposals(correction.quantities, giving):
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
            proposal.keys["unit"] = f'"{unit}"  # by the recording, in place of the stated one'
            return True
    return False
