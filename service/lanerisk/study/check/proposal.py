"""One table of a draft: a signal, and what its value table and its siblings say about reading it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.signals import Signal
from lanerisk.inputs.profile.units import unit_size, units_of
from lanerisk.study.check.meanings import NO_VALUE, stated_sign, states_of, value_names
from lanerisk.study.check.names import LEFT, RIGHT, has, without, words

UNKNOWN_SIGN = "Cameras differ in which side is positive. A recording can show it."
BY_MARKING, BY_CENTRE = ("left_line", "right_line"), ("lane_offset", "lane_width")

_SIGN_BIT, _DIRECTION = "sign|vz|vorzeichen", "direction|dir|sens"
_VALIDITY = "v|valid|validity|vld|invalid|q bit|q|qf|qualifier|sens stat"
_POLYNOMIAL = {"lane_offset": ("c 0", -1), "heading": ("c 1", -1), "curvature": ("c 2", 2)}
"""A lane y = C0 + C1 x + C2 x² is seen from the car, and we want the car as seen from the lane."""


@dataclass
class Proposal:
    table: str
    signal: Signal
    keys: dict[str, str] = field(default_factory=dict)
    """As TOML."""
    scale: float = 1.0
    doubts: list[str] = field(default_factory=list)
    """With any of these, the table is commented out."""
    remarks: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        keys = self.keys | ({} if self.scale == 1 else {"scale": f"{self.scale:g}"})
        return [f"[{self.table}]", *(f"{key} = {value}" for key, value in keys.items())]

    def drafted(self) -> list[str]:
        body = map(comment, self.lines()) if self.doubts else self.lines()
        notes = [f"# {note}" for note in self.doubts]  # twice, to stay a comment when the table is let in
        return [*map(comment, notes), *body, *map(comment, self.remarks)]


def comment(text: str) -> str:
    """A database's words must not start a line of their own."""
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def doubt_orphans(chosen: dict[str, Proposal]) -> None:
    for table, needed in (
        ("lane_offset", ["lane_width"]),
        ("lane_width", ["lane_offset"]),
        ("left_quality", ["left_line", "lane_offset"]),
        ("right_quality", ["right_line", "lane_offset"]),
    ):
        has_use = any(other in chosen and not chosen[other].doubts for other in needed)
        if table in chosen and not (chosen[table].doubts or has_use):
            chosen[table].doubts.append(f"Of use only with [{'] or ['.join(needed)}].")


def propose(table: str, signal: Signal, siblings: Sequence[Signal]) -> Proposal:
    proposal = Proposal(table, signal, {"signal": _quoted(signal)})
    if table == "turn_signal" and has(LEFT, words(signal.name)):
        _read_lamps(proposal, siblings)
    elif TABLES[table].codes:
        _read_states(proposal)
    elif TABLES[table].dimension == "share":
        _read_levels(proposal)
    else:
        _read_measurement(proposal, siblings)
    _read_validity(proposal, siblings)
    return proposal


def _read_measurement(proposal: Proposal, siblings: Sequence[Signal]) -> None:
    table, signal, dimension = proposal.table, proposal.signal, TABLES[proposal.table].dimension
    if unit_size(signal.unit, dimension) is None:
        proposal.keys["unit"] = '""'
        proposal.doubts.append(f"The database gives no unit. Choose from {', '.join(units_of(dimension))}.")
    if fraction := _companion(signal, siblings, "fraction"):
        proposal.keys["plus"] = _quoted(fraction)
    if table in ("speed", "lane_width"):
        return
    has_sign = signal.signed or signal.floating or signal.offset * signal.scale < 0
    sign = stated_sign(signal)
    bits = [one for one in siblings if one.length == 1]
    if not has_sign and (bit := _companion(signal, bits, f"{_SIGN_BIT}|{_DIRECTION}")):
        negative = states_of(bit, "sign").get("negative")
        proposal.keys["negative_when"] = _test(bit, negative or [1])
        if not (negative or has(_SIGN_BIT, words(bit.name))):
            proposal.doubts.append(f"The database does not say which value of {bit.name} is right.")
    elif table in ("left_line", "right_line"):
        side = 1 if table == "left_line" else -1
        said = {*words(signal.comment).split()} & {"positive", "negative"}
        if not has_sign:
            sign = side if signal.scale > 0 else -side  # a distance
        elif len(said) == 1 and not sign:
            sign = side if "positive" in said else -side
    elif not has_sign:
        proposal.doubts.append("It has no sign, and no sign bit was found. Name one with negative_when.")

    coefficient, factor = _POLYNOMIAL.get(table, ("", 1))
    is_coefficient = bool(coefficient) and has(coefficient, words(signal.name))
    proposal.scale = (sign or 1) * (factor if is_coefficient else 1)
    # An offset or a heading may be the car's or the lane's, whichever side is positive.
    is_ambiguous = table in ("lane_offset", "heading") and not is_coefficient
    if table not in ("steering", "yaw_rate") and (is_ambiguous or not sign):
        proposal.doubts.append(UNKNOWN_SIGN)


def _read_levels(proposal: Proposal) -> None:
    signal, states = proposal.signal, states_of(proposal.signal, "quality")
    if signal.unit == "%" or (signal.maximum == 1 and unit_size(signal.unit, "share")):
        return
    states = states or ({"1": [1]} if signal.length == 1 else {})
    levels = {raw: quality for quality, raws in states.items() for raw in raws if quality}
    if not levels or None in states:
        proposal.doubts.append(f"Give the quality of each raw value, from 0 to 1.{_listed(signal)}")
    top = max((raw for raw in levels if levels[raw] != "0"), default=-1)
    proposal.keys["levels"] = f"[{', '.join(levels.get(raw, '0') for raw in range(top + 1))}]"


def _read_states(proposal: Proposal) -> None:
    table, signal, codes = proposal.table, proposal.signal, TABLES[proposal.table].codes
    states = _switch(signal) if "on" in codes else states_of(signal, table)
    when = {state: raws for state in codes if state not in ("off", "unknown") and (raws := states.get(state))}
    needed = {"gaze": ["road"], "turn_signal": ["left", "right"]}.get(table, ["on"])
    if table == "gaze" and not when.keys() - {"road"}:
        needed.append("off_road")
    if None in states or not when.keys() >= {*needed}:
        proposal.doubts.append(f"Give the values of each state.{_listed(signal)}")
    when = {state: [] for state in needed} | when
    proposal.keys["when"] = f"{{ {', '.join(f'{state} = {raws}' for state, raws in when.items())} }}"
    if NO_VALUE in states:
        proposal.keys[NO_VALUE] = str(states[NO_VALUE])
    if table == "assist_active" and not has(
        "autosteer|cent(e?ring)", words(f"{signal.name} {signal.comment}")
    ):
        proposal.doubts.append("Use it only if it means lane centring: it silences the service.")


def _read_lamps(proposal: Proposal, siblings: Sequence[Signal]) -> None:
    left = proposal.signal
    rest = without(LEFT, words(left.name))
    twins = (
        one for one in siblings if has(RIGHT, words(one.name)) and without(RIGHT, words(one.name)) == rest
    )
    if not (right := next(twins, None)):
        proposal.doubts.append("Its twin for the right was not found.")
        return
    proposal.keys.clear()
    for side, lamp in ("left", left), ("right", right):
        states = _switch(lamp)
        proposal.keys[f"when.{side}"] = _test(lamp, states.get("on", []))
        if None in states or "on" not in states:
            proposal.doubts = [f"Give the values that mean on.{_listed(lamp)}"]
    proposal.keys["flashing"] = "true"  # harmless if they are steady


def _read_validity(proposal: Proposal, siblings: Sequence[Signal]) -> None:
    def stem(signal: Signal) -> str:
        return "".join(without(f"{_VALIDITY}|d|b|actl", words(signal.name)))

    def is_its_flag(flag: Signal) -> bool:
        name = words(flag.name)
        if side := {"left_line": LEFT, "right_line": RIGHT}.get(proposal.table):
            return has(side, name) and has("valid|invalid", name)
        return has(_VALIDITY, name) and stem(flag) == stem(proposal.signal)

    flags = (one for one in siblings if one is not proposal.signal and one.length <= 3 and is_its_flag(one))
    if flag := next(flags, None):
        if good := states_of(flag, "validity").get("good"):
            proposal.keys["valid"] = _test(flag, good)
        else:  # some flags that are called valid are 1 when it is not
            proposal.remarks.append(f"valid = {_test(flag, [])}  # give the value that means valid")


def _switch(signal: Signal) -> dict[str | None, list[int]]:
    return states_of(signal, "switch") or ({"on": [1]} if signal.length == 1 else {})


def _companion(signal: Signal, siblings: Sequence[Signal], marks: str) -> Signal | None:
    """The sibling that has one of these words, and otherwise most of the signal's words and no others."""
    own = {*words(signal.name).split()}
    rests = {one: {*without(marks, words(one.name))} for one in siblings if has(marks, words(one.name))}
    return max((one for one in rests if rests[one] <= own), key=lambda one: len(rests[one]), default=None)


def _listed(signal: Signal) -> str:
    names = [*value_names(signal).items()][:16]
    return f" {', '.join(f'{raw} {name}' for raw, name in names)}" if names else ""


def _test(signal: Signal, raws: list[int]) -> str:
    return f"{{ signal = {_quoted(signal)}, values = {raws} }}"


def _quoted(signal: Signal) -> str:
    return json.dumps(str(signal), ensure_ascii=False)
