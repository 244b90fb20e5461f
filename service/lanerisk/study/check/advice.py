"""Turns a correction into the line to change."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.profile_file import Table
from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.signals import Signal
from lanerisk.inputs.profile.units import unit_size, units_of
from lanerisk.samples import Quantity
from lanerisk.study.check.faults import Correction


class Adviser:
    def __init__(self, profile: Profile, columns: Mapping[Quantity, Path]) -> None:
        """`columns` names the signal table of each quantity that comes from one."""
        self._profile, self._columns = profile, columns
        self._flipped: set[Quantity] = set()

    def advise(self, remedies: Sequence[Sequence[Correction]]) -> list[list[str]]:
        """Later advice takes it that the first of these remedies was followed."""
        changes = [
            [*dict.fromkeys(self._change(one, quantity) for one in remedy for quantity in one.quantities)]
            for remedy in remedies
        ]
        for correction in remedies[0] if remedies else ():
            self._flipped ^= {*correction.quantities} if correction.factor < 0 else set()
        return changes

    def _change(self, correction: Correction, quantity: Quantity) -> str:
        table, column = self._profile.table_of(quantity), quantity.name.lower()
        if correction.delay_s:
            delay_s = max(self._profile.vehicle.delay_s.get(quantity, 0) + correction.delay_s, 0)
            if table is None or delay_s > 1:
                return f"{column} is {delay_s:.2f} s late: put its times on the clock of the others"
            return edit(table, "delay_s", f"{delay_s:.2f}")
        if (
            (file := self._columns.get(quantity))
            or table is None
            or not (rule := self._profile.rule_of(quantity))
        ):
            if correction.is_mirrored:
                return f"{file}: swap the two markings' columns, and multiply both by -1"
            return f"{file or 'the sender'}: multiply {column} by {correction.factor:.4g}"
        if correction.is_mirrored and table.name != "lane_offset":
            return f"{table.place('signal')}: [{table.name}] reads the marking on the other side"
        return self._rescaled(table, rule.triggers[0].signal, quantity, correction.factor)

    def _rescaled(self, table: Table, signal: Signal, quantity: Quantity, factor: float) -> str:
        dimension = TABLES[table.name].dimension
        size = unit_size(table.keys.get("unit") or signal.unit, dimension)
        scale = table.keys.get("scale", 1) * factor * (-1 if quantity in self._flipped else 1)
        if size and not math.isclose(abs(scale), 1, rel_tol=0.01):
            for unit, its_size in units_of(dimension).items():
                if math.isclose(its_size, size * factor):
                    return edit(table, "unit", f'"{unit}"')
        return edit(table, "scale", f"{scale:.3g}")


def edit(table: Table, key: str, value: str) -> str:
    return f"{table.place(key)}: under [{table.name}], set {key} = {value}"
