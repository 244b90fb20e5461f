"""Writes ARXML, and compares the compiled decoder with cantools."""

import math

import cantools
import pytest

from lanerisk.inputs.frames import bus_label, pack_frame, unpack_frames
from lanerisk.inputs.profile.decoder import Decoder
from lanerisk.inputs.profile.formula import reading
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.rules import Address, Rule, SignalSource
from lanerisk.vehicle import Vehicle


def decoded_by_name(signals, payloads):
    """The values in each payload of one message's signals, through the real decoder."""
    key = signals[0].key
    sources = [SignalSource(signal, Address(key, 0xFFFF_FFFF, None)) for signal in signals]
    rules = {
        index: Rule(reading(index, math.inf) * source.signal.scale + source.signal.offset, (source,), None)
        for index, source in enumerate(sources)
    }
    frames = [pack_frame(index, key, len(data), bus_label(1), data) for index, data in enumerate(payloads)]
    samples = Decoder(Profile(Vehicle(), rules, sources, [], {}, [])).decode(unpack_frames(frames))
    values = [{} for _ in payloads]
    for time_s, index, value in samples.tolist():
        values[int(time_s)][signals[index].name] = value
    return values


def compare_with_cantools(signals, message, generator):
    """Decodes random payloads until each signal has been in one, and returns how many signals that was."""
    payloads = [_payload(signal, message, generator) for signal in [signals[0], *filter(_is_paged, signals)]]
    payloads, compared = payloads + [_payload(signals[0], message, generator) for _ in range(2)], set()
    for data, ours in zip(payloads, decoded_by_name(signals, payloads), strict=True):
        try:
            theirs = message.decode(data, decode_choices=False, decode_containers=True)
        except cantools.database.DecodeError:  # a page that the database does not define
            continue
        if message.is_container:
            theirs = {
                name: value for _, pdu in theirs if isinstance(pdu, dict) for name, value in pdu.items()
            }
        theirs = {name: float(value) if math.isfinite(value) else math.nan for name, value in theirs.items()}
        assert ours == theirs or ours == pytest.approx(theirs, nan_ok=True), (message.name, data.hex())
        compared |= ours.keys()
    return len(compared)


def _is_paged(signal):
    return signal.multiplexer or signal.pdu_id is not None


def _payload(signal, message, generator):
    if message.is_container:
        pdu = message.get_contained_message_by_header_id(signal.pdu_id)
        stranger = b"\xff\xff\xfe\x01\x55" * generator.randint(0, pdu.length + 9 <= message.length)
        return stranger + (pdu.header_id << 8 | pdu.length).to_bytes(4) + _payload(signal, pdu, generator)
    data = bytearray(generator.randbytes(message.length))
    while multiplexer := signal.multiplexer:
        page = generator.randint(*generator.choice(signal.multiplexer_ranges))
        for place in range(multiplexer.length):
            position = multiplexer.first_bit + place
            position, power = (
                (position ^ 7, multiplexer.length - 1 - place)
                if multiplexer.big_endian
                else (position, place)
            )
            data[position // 8] = (
                data[position // 8] & ~(1 << position % 8) | (page >> power & 1) << position % 8
            )
        signal = multiplexer
    return bytes(data)


def xml(path, *content):
    """Nested elements, as in xml("A/B", "text")."""
    tag, _, inner = path.partition("/")
    return f"<{tag}>{xml(inner, *content) if inner else ''.join(map(str, content))}</{tag.split()[0]}>"


class Arxml:
    """An AUTOSAR 4 system description. Each method adds elements, and returns a reference to its own."""

    def __init__(self):
        self._elements = []

    def __str__(self):
        package = xml("SHORT-NAME", "P"), xml("ELEMENTS", *self._elements)
        body = xml("AR-PACKAGES/AR-PACKAGE", *package)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n<AUTOSAR xmlns="http://autosar.org/schema/r4.0">{body}</AUTOSAR>'

    def _add(self, tag, name, *content):
        name = name or f"E{len(self._elements)}"
        self._elements.append(xml(tag, xml("SHORT-NAME", name), *content))
        return lambda reference: xml(f'{reference} DEST="{tag}"', f"/P/{name}")

    def signal(
        self,
        name,
        start,
        length,
        *,
        big=False,
        encoding="NONE",
        scale=1,
        unit="",
        top=None,
        names=(),
        invalid=None,
    ):
        """`names` holds the lowest and highest raw value of each name, and the name."""
        variants = "SW-DATA-DEF-PROPS-VARIANTS/SW-DATA-DEF-PROPS-CONDITIONAL"
        ratio = xml("COMPU-NUMERATOR", xml("V", 0), xml("V", scale)), xml("COMPU-DENOMINATOR/V", 1)
        scales = [(0, top or 2**length - 1, xml("COMPU-RATIONAL-COEFFS", *ratio))]
        scales += [(low, high, xml("COMPU-CONST/VT", text)) for low, high, text in names]
        scales = [
            xml("COMPU-SCALE", xml("LOWER-LIMIT", a), xml("UPPER-LIMIT", b), rest) for a, b, rest in scales
        ]
        method = self._add(
            "COMPU-METHOD",
            None,
            xml("CATEGORY", "SCALE_LINEAR_AND_TEXTTABLE" if names else "LINEAR"),
            xml("COMPU-INTERNAL-TO-PHYS/COMPU-SCALES", *scales),
        )
        physical = method("COMPU-METHOD-REF"), self._add("UNIT", None, xml("DISPLAY-NAME", unit))("UNIT-REF")
        system = self._add("SYSTEM-SIGNAL", None, xml(f"PHYSICAL-PROPS/{variants}", *physical))
        network = self._add("SW-BASE-TYPE", None, xml("BASE-TYPE-ENCODING", encoding))("BASE-TYPE-REF")
        if invalid is not None:
            network += xml("INVALID-VALUE/NUMERICAL-VALUE-SPECIFICATION/VALUE", invalid)
        signal = self._add(
            "I-SIGNAL",
            name,
            xml("LENGTH", length),
            xml(f"NETWORK-REPRESENTATION-PROPS/{variants}", network),
            system("SYSTEM-SIGNAL-REF"),
        )
        order = xml("PACKING-BYTE-ORDER", f"MOST-SIGNIFICANT-BYTE-{'FIRST' if big else 'LAST'}")
        return xml("I-SIGNAL-TO-I-PDU-MAPPING", signal("I-SIGNAL-REF"), order, xml("START-POSITION", start))

    def pdu(self, name, *signals, header_id=0):
        header = xml("CONTAINED-I-PDU-PROPS/HEADER-ID-SHORT-HEADER", header_id)
        return self._add(
            "I-SIGNAL-I-PDU", name, xml("LENGTH", 8), header, xml("I-SIGNAL-TO-PDU-MAPPINGS", *signals)
        )

    def multiplexed(self, *pages):
        """The multiplexer is the low four bits of the first byte."""
        parts = [
            xml(
                "DYNAMIC-PART-ALTERNATIVE",
                self.pdu(None, self.signal(None, 0, 4), *signals)("I-PDU-REF"),
                xml("SELECTOR-FIELD-CODE", code),
            )
            for code, signals in enumerate(pages)
        ]
        multiplexer = xml("SELECTOR-FIELD-START-POSITION", 0), xml("SELECTOR-FIELD-LENGTH", 4)
        dynamic = xml("DYNAMIC-PARTS/DYNAMIC-PART/DYNAMIC-PART-ALTERNATIVES", *parts)
        return self._add("MULTIPLEXED-I-PDU", None, xml("LENGTH", 8), *multiplexer, dynamic)

    def container(self, *pdus):
        held = [
            self._add("PDU-TRIGGERING", None, pdu("I-PDU-REF"))("CONTAINED-PDU-TRIGGERING-REF")
            for pdu in pdus
        ]
        content = xml("HEADER-TYPE", "SHORT-HEADER"), xml("CONTAINED-PDU-TRIGGERING-REFS", *held)
        return self._add("CONTAINER-I-PDU", None, xml("LENGTH", 64), *content)

    def frame(self, name, pdu, length=8, start=0):
        mapping = xml(
            "PDU-TO-FRAME-MAPPINGS/PDU-TO-FRAME-MAPPING", pdu("PDU-REF"), xml("START-POSITION", start)
        )
        return self._add("CAN-FRAME", name, xml("FRAME-LENGTH", length), mapping)

    def bus(self, name, frames):
        sent = [
            xml(
                "CAN-FRAME-TRIGGERING",
                xml("SHORT-NAME", f"T{number}"),
                frame("FRAME-REF"),
                xml("CAN-ADDRESSING-MODE", "STANDARD"),
                xml("IDENTIFIER", number),
            )
            for number, frame in frames.items()
        ]
        channel = "CAN-CLUSTER-VARIANTS/CAN-CLUSTER-CONDITIONAL/PHYSICAL-CHANNELS/CAN-PHYSICAL-CHANNEL"
        self._add(
            "CAN-CLUSTER", name, xml(channel, xml("SHORT-NAME", "Channel"), xml("FRAME-TRIGGERINGS", *sent))
        )
