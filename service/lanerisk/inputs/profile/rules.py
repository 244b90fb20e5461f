"""Turns one table of a profile into a formula over a bus's signals, or over named columns."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add, mul
from typing import NamedTuple, Protocol

from lanerisk.inputs.frames import EXTENDED, ID_BITS
from lanerisk.inputs.profile.formula import Formula, constant, reading
from lanerisk.inputs.profile.invalid_values import invalid_raws, valid_ranges
from lanerisk.inputs.profile.profile_file import Table
from lanerisk.inputs.profile.schema import TABLES, Condition, Measurement, State, Test, listed
from lanerisk.inputs.profile.signals import Signal
from lanerisk.inputs.profile.units import unit_size, units_of
from lanerisk.inputs.text import did_you_mean
from lanerisk.samples import Quantity

OLDEST_COMPANION_S = 1.5
"""A signal from another message, such as a validity flag, stops counting after this long."""

FLASH_PERIOD_S = 1.0
"""Turn lamps flash 60 to 120 times a minute."""

_ALL_BITS = 0xFFFF_FFFF


class Address(NamedTuple):
    """Which frames carry a message: those on `bus`, if one is named, whose masked key is this one."""

    key: int
    mask: int
    bus: str | None


class SignalSource(NamedTuple):
    signal: Signal
    address: Address


@dataclass(frozen=True)
class Rule:
    formula: Formula
    triggers: tuple[SignalSource, ...]
    """A sample is made whenever one of these arrives."""
    counter: SignalSource | None


class Finder(Protocol):
    def find(self, name: str, table: Table, key: str) -> Signal: ...


def entry_of(table: Table) -> Measurement | State:
    return table.as_a(State) if TABLES[table.name].codes else table.as_a(Measurement)


def by_quantity(built: dict[str, Rule], tables: dict[str, Table]) -> dict[Quantity, Rule]:
    rules = {quantity: rule for name, rule in built.items() for quantity in TABLES[name].quantities}
    if offset := built.get("lane_offset"):
        if "lane_width" not in built:
            raise tables["lane_offset"].fault("", "places no marking by itself. Add a [lane_width] table.")
        centre, width = offset.formula * -1, built["lane_width"].formula
        rules[Quantity.LEFT_LINE_M] = replace(offset, formula=centre + width * 0.5)
        rules[Quantity.RIGHT_LINE_M] = replace(offset, formula=centre + width * -0.5)
    return dict(sorted(rules.items()))


class RuleBuilder:
    """Adds the signals that it needs to `sources`, where their places are their numbers in formulas."""

    unit_giver, example = "the database", "MESSAGE.Signal"

    def __init__(self, table: Table, catalogue: Finder, sources: list[SignalSource]) -> None:
        self._table, self._catalogue, self._sources = table, catalogue, sources
        self._kind = TABLES[table.name]
        self.entry = entry_of(table)

    def build(self) -> Rule:
        entry = self.entry
        if isinstance(entry, Measurement):
            formula, triggers = self._measurement(entry), [self._source(None, "signal")]
        else:
            formula, triggers = self._state(entry)
        if entry.valid:
            formula = self._condition(entry.valid, "valid").choose(formula, math.nan)
        if entry.not_available:
            formula = self._condition([*entry.not_available], "not_available").choose(math.nan, formula)
        counter = self._source(entry.counter, "counter") if entry.counter else None
        if counter and any(trigger.address != counter.address for trigger in triggers):
            raise self._table.fault(
                "counter", f"needs a counter in the message {triggers[0].signal.message}."
            )
        return Rule(formula, tuple(triggers), counter)

    def _measurement(self, entry: Measurement) -> Formula:
        lead = self._source(None, "signal")
        if entry.levels:
            value = constant(math.nan)
            for raw, level in enumerate(entry.levels):
                value = self._raw(lead).within(raw, raw).choose(level, value)
        else:
            value = self._in_si(lead, entry.unit)
        for name in listed(entry.plus):
            value += self._in_si(self._source(name, "plus"), entry.unit)
        if entry.negative_when:
            positive = self._unless_invalid(self._tested([entry.negative_when], "negative_when"), constant(1))
            value *= self._condition(entry.negative_when, "negative_when").choose(-1, positive)
        return value * entry.scale + entry.offset

    def _in_si(self, source: SignalSource, unit: str | None) -> Formula:
        size = unit_size(unit or source.signal.unit, self._kind.dimension)
        if size is None:
            cause = (
                f'"{unit}" is not a unit of'
                if unit
                else f"{self.unit_giver} gives {source.signal} no known unit of"
            )
            choices = " or ".join(f'"{name}"' for name in units_of(self._kind.dimension))
            raise self._table.fault("unit", f"{cause} {self._kind.dimension}. Set unit = {choices}.")
        return self._scaled(source) * size

    def _state(self, entry: State) -> tuple[Formula, list[SignalSource]]:
        codes = self._kind.codes
        when = entry.when or self._evident_states()
        for state in {*when, entry.otherwise or next(iter(codes))} - codes.keys():
            raise self._table.fault("when", f"has no state `{state}`. Use {', '.join(codes)}.")
        holds = {state: self._condition(condition, "when") for state, condition in when.items()}
        if entry.flashing:
            holds = {state: condition.held(FLASH_PERIOD_S) for state, condition in holds.items()}
        if {"left", "right"} <= holds.keys():
            hazard = holds["left"] * holds["right"] + holds.pop("hazard", 0)
            holds = {"hazard": hazard, **holds}
        if "road" in codes and not {*when, entry.otherwise or "unknown"} - {"road", "unknown"}:
            remedy = 'Add otherwise = "off_road", or the states away from the road to `when`.'
            raise self._table.fault("when", f"can never find the eyes off the road. {remedy}")
        tested = self._tested(when.values(), "when")
        value = self._otherwise(codes[entry.otherwise] if entry.otherwise else 0, tested)
        own = [self._source(None, "signal")] if entry.signal else []
        value = self._unless_invalid(dict.fromkeys(own + tested), value)
        for state, condition in reversed(holds.items()):
            value = condition.choose(codes[state], value)
        return value, tested

    def _otherwise(self, code: int, tested: list[SignalSource]) -> Formula:
        return constant(code)

    def _tested(self, conditions: Iterable[Condition], key: str) -> list[SignalSource]:
        tests = [test for condition in conditions for test in _tests(condition)]
        return list(dict.fromkeys(self._source(test.signal, key) for test in tests))

    def _evident_states(self) -> dict[str, Condition]:
        """Without `when`, a switch is one bit, and other states must have our names in the DBC."""
        signal, codes = self._source(None, "signal").signal, self._kind.codes
        names = sorted({*signal.value_names.values()})
        if names and all(name.lower() in codes for name in names):
            return {name.lower(): [name] for name in names}
        if "on" in codes and signal.length == 1:
            return {"on": [1]}
        example = f"when = {{ {list(codes)[1]} = [1] }}"
        raise self._table.fault("signal", f"needs the meaning of each value of {signal}, such as {example}.")

    def _condition(self, condition: Condition, key: str) -> Formula:
        if not condition:
            raise self._table.fault(key, f"has an empty list in `{key}`. Give it values, or remove it.")
        return reduce(mul, (self._test(test, key) for test in _tests(condition)))

    def _test(self, test: Test, key: str) -> Formula:
        source = self._source(test.signal, key)
        if bool(test.values) == (math.isfinite(test.min) or math.isfinite(test.max)):
            raise self._table.fault(key, f"must test {source.signal} with `values`, or else `min` and `max`.")
        if test.values:
            return self._one_of(
                source, [raw for value in test.values for raw in self._raws(value, source, key)]
            )
        return self._scaled(source).within(test.min, test.max)

    def _raws(self, value: int | str, source: SignalSource, key: str) -> Sequence[float]:
        signal, names = source.signal, source.signal.value_names
        if isinstance(value, int):
            if not -(2**signal.length) < value < 2**signal.length:
                raise self._table.fault(key, f"{signal} cannot be {value}. Give its raw, unscaled value.")
            return [value]
        if value not in names.values():
            remedy = did_you_mean(value, names.values()) or " Give its number."
            raise self._table.fault(key, f'{signal} has no value called "{value}".{remedy}')
        return [raw for raw, name in names.items() if name == value]

    def _one_of(self, source: SignalSource, raws: Sequence[float]) -> Formula:
        length = source.signal.length
        if source.signal.signed:  # 0x8000 is a common way to write -32768
            raws = [raw - 2**length if raw >= 2 ** (length - 1) else raw for raw in raws]
        return reduce(add, (self._raw(source).within(raw, raw) for raw in raws))

    def _scaled(self, source: SignalSource) -> Formula:
        return self._unless_invalid([source], self._raw(source) * source.signal.scale + source.signal.offset)

    def _unless_invalid(self, sources: Iterable[SignalSource], value: Formula) -> Formula:
        for source in sources:
            is_j1939 = self._is_j1939(source.signal)
            if raws := invalid_raws(source.signal, is_j1939):
                value = self._one_of(source, raws).choose(math.nan, value)
            for low, high in valid_ranges(source.signal, is_j1939):
                value = self._raw(source).within(low, high).choose(value, math.nan)
        return value

    def _raw(self, source: SignalSource) -> Formula:
        return reading(
            self._sources.index(source), math.inf if self.entry.sent_on_change else OLDEST_COMPANION_S
        )

    def _source(self, name: str | None, key: str) -> SignalSource:
        if not (found := name or self.entry.signal):
            raise self._table.fault(key, f'names no signal. Add signal = "{self.example}".')
        signal = self._catalogue.find(found, self._table, key if name else "signal")
        address = self._address(signal)
        for needed in (*signal.multiplexers, signal):
            if SignalSource(needed, address) not in self._sources:
                self._sources.append(SignalSource(needed, address))
        return SignalSource(signal, address)

    def _is_j1939(self, signal: Signal) -> bool:
        return bool(signal.key & EXTENDED) and (
            signal.j1939 if self.entry.j1939 is None else self.entry.j1939
        )

    def _address(self, signal: Signal) -> Address:
        key, mask = signal.key, _ALL_BITS
        if self._is_j1939(signal):
            is_broadcast = key >> 16 & 0xFF >= 0xF0  # otherwise the group's low byte is a destination
            mask = _ALL_BITS & ~ID_BITS | (0x03FF_FF00 if is_broadcast else 0x03FF_0000)
            if self.entry.source_address is not None:
                key, mask = key & ~0xFF | self.entry.source_address, mask | 0xFF
        return Address(key & mask, mask, None if self.entry.bus is None else str(self.entry.bus))


def _tests(condition: Condition) -> list[Test]:
    parts = condition if isinstance(condition, list) else [condition]
    values = [part for part in parts if not isinstance(part, Test)]
    return [part for part in parts if isinstance(part, Test)] + ([Test(values=values)] if values else [])
