"""Frames in, samples out. Live and replay share it, and the result never depends on the batch size."""

from itertools import accumulate

import numpy as np

from lanerisk.inputs.frames import FRAME, Frames, bus_label, bus_name, id_text
from lanerisk.inputs.profile.decoder_kernel import FIELD, MESSAGE, NONE, OUTPUT, decode
from lanerisk.inputs.profile.formula import READING, STEP
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.rules import Address, Rule, SignalSource
from lanerisk.jit.dispatch import with_fixed_types
from lanerisk.samples import SAMPLE, Quantity, Samples

_Row = tuple[int, ...]


class Decoder:
    def __init__(self, profile: Profile, bus: str | None = None) -> None:
        """`bus` is where to look for the messages whose bus the profile does not name."""
        self._signals = {source.address: source.signal for source in profile.sources}
        self._messages = np.zeros(len(self._signals), MESSAGE)
        fields: list[_Row] = []
        outputs: list[_Row] = []
        for message, address in zip(self._messages, self._signals, strict=True):
            message["key"], message["mask"], message["rival"] = address.key, address.mask, NONE
            message["bus"] = list(bus_label(address.bus or bus or ""))
            message["first_field"], message["first_output"] = len(fields), len(outputs)
            fields += _fields(profile.sources, address)
            outputs += outputs_of(profile.rules, profile.sources, address)
            message["end_field"], message["end_output"] = len(fields), len(outputs)
        machine = stack_machine(profile.rules, profile.sources)
        self._state = self._messages, np.array(fields, FIELD), np.array(outputs, OUTPUT), *machine
        self._most_per_frame = len(outputs)
        self._samples = np.empty(0, SAMPLE)
        self._frames_seen = 0
        self._decode = with_fixed_types(decode)

    def decode(self, frames: Frames) -> Samples:
        if len(self._samples) < (room := len(frames) * self._most_per_frame):
            self._samples = np.empty(room, SAMPLE)
        frames = np.ascontiguousarray(frames, FRAME)
        count = self._decode(frames, self._frames_seen, *self._state, self._samples)
        self._frames_seen += len(frames)
        return np.frombuffer(bytearray(self._samples[:count].view(np.uint8).data), SAMPLE)

    def wants(self, key: int) -> bool:
        return any(key & address.mask == address.key for address in self._signals)

    def wanted(self) -> list[str]:
        return [
            self._title(index) + (f" on bus {bus}" if (bus := bus_name(message["bus"])) else "")
            for index, message in enumerate(self._messages)
        ]

    def too_short(self) -> list[str]:
        """The messages that have come with too few bytes for a signal that is read from them."""
        return [self._title(index) for index in np.flatnonzero(self._messages["short_frames"]).tolist()]

    def contest(self) -> str | None:
        """The cause and remedy, if a message has come from two senders."""
        for index in np.flatnonzero(self._messages["rival"] != NONE).tolist():
            message, title = self._messages[index], self._title(index)
            first, second = bus_name(message["sender_bus"]), bus_name(message["rival_bus"])
            if first != second:
                return (
                    f"{title} comes on both bus {first} and bus {second}. "
                    "Choose one with --bus, or with `bus` in the profile."
                )
            return (
                f"{title} comes from both address {message['sender']:#04x} and {message['rival']:#04x}. "
                "Choose one with `source_address` in the profile."
            )
        return None

    def _title(self, index: int) -> str:
        signal = list(self._signals.values())[index]
        return f"{signal.message} ({id_text(signal.key)})"


def _fields(sources: list[SignalSource], address: Address) -> list[_Row]:
    """In the order of the sources, in which a multiplexer precedes the signals that it selects."""
    rows: list[_Row] = []
    for index, (signal, its_address) in enumerate(sources):
        if its_address == address:
            layout = signal.first_bit, signal.length, signal.big_endian, signal.signed, signal.floating
            multiplexer = (
                sources.index(SignalSource(signal.multiplexer, address)) if signal.multiplexer else NONE
            )
            pdu_id = NONE if signal.pdu_id is None else signal.pdu_id
            rows += [
                (index, *layout, pdu_id, multiplexer, *pages)
                for pages in signal.multiplexer_ranges or [(0, 0)]
            ]
    return rows


def outputs_of(rules: dict[Quantity, Rule], sources: list[SignalSource], address: Address) -> list[_Row]:
    """Rows of OUTPUT for the rules that this message triggers."""
    ends = accumulate(len(rule.formula.steps) for rule in rules.values())
    return [
        (
            quantity,
            sources.index(trigger),
            sources.index(rule.counter) if rule.counter else NONE,
            end - len(rule.formula.steps),
            end,
        )
        for (quantity, rule), end in zip(rules.items(), ends, strict=True)
        for trigger in rule.triggers
        if trigger.address == address
    ]


def stack_machine(
    rules: dict[Quantity, Rule], sources: list[SignalSource]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The steps of all formulas, the signals' latest readings, and a stack."""
    steps = np.array([step for rule in rules.values() for step in rule.formula.steps], STEP)
    return steps, np.array([(np.nan, np.nan, NONE, False)] * len(sources), READING), np.zeros(len(steps))
