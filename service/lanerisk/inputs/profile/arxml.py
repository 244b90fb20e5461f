"""Hands an ARXML file to cantools one frame at a time, with the elements that the frame refers to.

cantools refuses a whole file for one frame that it cannot read, and needs ten times a file's size in memory.
"""

import functools
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field

from lanerisk.inputs.frames import EXTENDED, id_text
from lanerisk.inputs.profile.signals import RefusedError, Signal, parse, signals_of

_HOLDERS = "AR-PACKAGE", "CAN-CLUSTER", "CAN-PHYSICAL-CHANNEL", "PHYSICAL-CHANNEL"
_FRAME = "CAN-FRAME-TRIGGERING"
_ELEMENT = re.compile(rf"<(?:([A-Z-]++)[^<>]*+>\s*+<SHORT-NAME[^<>]*+>([^<]*+)|/(?:{'|'.join(_HOLDERS)})>)")
_REFERENCE = re.compile(r'-REF(?:[^<>]*?DEST="([^"]*+)")?[^<>]*+>([^<>]++)</[A-Z-]+-REF>')
_IDENTIFIER = re.compile(r"<IDENTIFIER>\s*(0[xX][\da-fA-F]{1,8}|[1-9]\d{0,9})")
_ADDED_BY_CANTOOLS = re.compile(r"_(selector\d+|Freshness|Authenticator)$")
_PACKING = re.compile(r"CAN-FRAME|FRAME|.*PDU|PDU-TRIGGERING")
# These lead to the rest of the car, and say nothing of how a frame is decoded.
_UNWANTED = re.compile(
    rf"{_FRAME}|.*SIGNAL-TRIGGERING|ECU-INSTANCE|SYSTEM|.*PDU-GROUP|NM-CONFIG|END-TO-END-.*"
)
# cantools would leave these unscaled. Under this category it reads a linear scale, and refuses any other.
_SCALED = re.compile(r"(?<=<CATEGORY>)(SCALE[_-]LINEAR|(SCALE_)?RAT_FUNC|SCALE_RATIONAL_AND_TEXTTABLE)(?=<)")
_OFFSET_PDU = r"<START-POSITION>(?![07]<)", "its PDU does not start the frame"
# cantools would give wrong values for these, without a word.
_MISREAD = {
    "CAN-FRAME": _OFFSET_PDU,
    "FRAME": _OFFSET_PDU,  # AUTOSAR 3
    "CONTAINER-I-PDU": (r"<HEADER-TYPE>(LONG|NO)-HEADER<", "its container has no short headers"),
    "SW-BASE-TYPE": (
        r"<BASE-TYPE-ENCODING>(1C|SM|BCD-\w+)<",
        "it is ones' complement, sign-magnitude or BCD",
    ),
    "COMPU-METHOD": (r"<CATEGORY>TAB[_-]NOINTP<", "it is scaled by a table"),
}


@dataclass(eq=False, slots=True)
class _Element:
    tag: str
    name: str
    holder: _Element | None
    spans: list[tuple[int, int]] = field(default_factory=list)
    """Where its text is, without that of the elements which it holds."""

    def with_holders(self) -> list[_Element]:
        chain = [self]
        while holder := chain[-1].holder:
            chain.append(holder)
        return chain


class ArxmlFrame:
    def __init__(self, element: _Element, text: str, by_name: dict[str, list[_Element]], bus: str) -> None:
        self._element, self._text, self._by_name, self._bus = element, text, by_name, bus
        self._refusals: dict[str, str] = {}
        """By signal, or under "" for all."""

    def mentions(self, word: str) -> bool:
        """A quick test that spares cantools the frames which cannot have this name in them."""
        return word in self._names or _ADDED_BY_CANTOOLS.sub("", word) in self._names

    def fault(self, name: str) -> str | None:
        is_read = any(signal.name == name for signal in self.signals)
        cause = not is_read and (self._refusals.get(name) or self._refusals.get(""))
        return f"frame {self._element.name}: {name} cannot be read, because {cause}" if cause else None

    @functools.cached_property
    def signals(self) -> list[Signal]:
        elements, _ = self._reach(self._element)
        self._refusals = self._misread(elements)
        holders = {holder for element in elements for holder in element.with_holders()}
        spans = sorted(span for holder in holders for span in holder.spans)
        excerpt = "".join(self._text[start:end] for start, end in spans)
        try:
            messages = parse(_SCALED.sub("SCALE_LINEAR_AND_TEXTTABLE", excerpt), "arxml").messages
        except RefusedError as error:
            self._refusals[""] = str(error)
            return []
        signals = [signal for message in messages for signal in signals_of(message, bus=self._bus)]
        return [signal for signal in signals if not self._refusals.keys() & {"", signal.name}]

    @functools.cached_property
    def _names(self) -> set[str]:
        names = {self._bus, *self._reach(self._element, _PACKING)[1]}
        if number := _IDENTIFIER.search(self._text, *self._element.spans[0]):
            names |= {id_text(int(number[1], 0) | flag) for flag in (0, EXTENDED)}
        return names

    def _misread(self, elements: list[_Element]) -> dict[str, str]:
        causes: dict[str, str] = {}
        for element in elements:
            pattern, cause = _MISREAD.get(element.tag, ("", ""))
            if pattern and re.compile(pattern).search(self._text, *element.spans[0]):
                signals = [e.name for e in elements if e.tag == "I-SIGNAL" and element in self._reach(e)[0]]
                causes |= dict.fromkeys(signals or [""], cause)
        return causes

    def _reach(self, start: _Element, tags: re.Pattern[str] | None = None) -> tuple[list[_Element], set[str]]:
        """The elements that references lead to, perhaps only through some tags, and the names on the way.

        Going by name and tag takes in a few too many, and leaves it to cantools to resolve paths.
        """
        elements, references = [start], set[tuple[str, str]]()
        for element in elements:
            new = {*_REFERENCE.findall(self._text, *element.spans[0])} - references
            references |= new
            for tag, path in new:
                if _UNWANTED.fullmatch(tag):
                    continue
                # If no element is the target itself, the target lies inside one that its path names.
                *outer, name = path.strip().split("/")
                targets = [found for found in self._by_name.get(name, ()) if found.tag == tag] or [
                    found for part in (*outer, name) for found in self._by_name.get(part, ())
                ]
                elements += [e for e in targets if e not in elements and (not tags or tags.fullmatch(e.tag))]
        return elements, {path.strip().rpartition("/")[2] for _, path in references}


def read_frames(text: str) -> list[ArxmlFrame]:
    """Empty if the file is broken or has no frame triggerings, as an ECU extract has none."""
    text = re.sub(r"(?s)<!--.*?(-->|\Z)", "", text).lstrip()
    holder, position = _Element("", "", None), 0
    by_tag: dict[str, list[_Element]] = defaultdict(list)
    while found := _ELEMENT.search(text, position):
        tag, name = found.groups()
        if text[position : found.start()].strip():
            holder.spans.append((position, found.start()))
        position = found.end()
        if tag in _HOLDERS:
            holder = _Element(tag, name, holder, [found.span()])
        elif tag and (end := text.find(f"</{tag}>", position)) > 0:
            position = end + len(f"</{tag}>")
            by_tag[tag].append(_Element(sys.intern(tag), name, holder, [(found.start(), position)]))
        elif holder.holder and found[0] == f"</{holder.tag}>":
            holder.spans.append(found.span())
            holder = holder.holder
        else:
            return []
    holder.spans.append((position, len(text)))
    by_name: dict[str, list[_Element]] = defaultdict(list)
    for tag, elements in by_tag.items():
        for element in () if _UNWANTED.fullmatch(tag) else elements:
            by_name[element.name].append(element)
    buses = {
        frame: "".join(e.name for e in frame.with_holders() if e.tag == "CAN-CLUSTER")
        for frame in by_tag[_FRAME]
    }
    has_buses = len({*buses.values()}) > 1
    return [ArxmlFrame(frame, text, by_name, bus * has_buses) for frame, bus in buses.items()]
