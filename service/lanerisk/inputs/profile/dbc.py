"""Hands a DBC to cantools one message at a time, with its common faults mended.

cantools refuses a whole file for one faulty statement, and a sixth of real cars' files have one. It also
takes 0.6 s over a large file, of which a profile needs a few messages.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lanerisk.inputs.frames import DATA_BYTES, id_text, key_by_size
from lanerisk.inputs.profile.signals import RefusedError, Signal, parse, signals_of

MOST_PAGES = 65_536
"""cantools lists every value in a multiplexer's range."""

_KEYWORD = r"(?:B[AOSU]|CM|EV|NS|SG|SIG|VAL|ENVVAR)_[A-Z_]*+(?=[\s:])"
_WRAP = rf"\n(?![^\S\n]*+{_KEYWORD})"
# Only a well-formed comment may run over a line that starts with a keyword, so a stray quote hides nothing.
_STATEMENT = re.compile(
    rf'(?:^|(?<=;))[^\S\n]*+(CM_[^"\n]*+"(?:[^"\\]++|\\"?)*+"\s*+;'
    rf'|{_KEYWORD}(?:[^";\n/]++|"(?:[^"\\\n]++|\\"?|{_WRAP})*+"|//.*+|["/]|{_WRAP})*+)',
    re.MULTILINE,
)
_MESSAGE = re.compile(r"BO_\s+(\d{1,20})\s+(\w+)\s*:")
_SIGNAL = re.compile(r'SG_\s+(\w+)\s*(?:(m\d+)?([Mm])?\s*(:[^"]*"[^"]*"))?')
_ABOUT_MESSAGE = re.compile(
    r'(CM_\s+BO_|BA_\s+"(?:VFrameFormat|SystemMessageLongSymbol)"\s+BO_)\s+(\d{1,20})()(.*)', re.DOTALL
)
_ABOUT_SIGNAL = re.compile(
    r'(VAL_|SIG_VALTYPE_|SG_MUL_VAL_|CM_\s+SG_|BA_\s+"SystemSignalLongSymbol"\s+SG_)\s+(\d{1,20})\s+(\w+)(.*)',
    re.DOTALL,
)
_ABOUT_PROTOCOL = re.compile(r'BA_(?:DEF_(?:DEF_|\s+BO_)?)?\s+"(?:ProtocolType|VFrameFormat)"')
_OFTEN_UNDEFINED = (
    'BA_DEF_ "ProtocolType" STRING;',
    'BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";',
    'BA_DEF_ BO_ "SystemMessageLongSymbol" STRING;',
    'BA_DEF_ SG_ "SystemSignalLongSymbol" STRING;',
)
_UNSENT = "VECTOR__INDEPENDENT_SIG_MSG"


class _Remark(NamedTuple):
    """A statement about a message, or one of its signals, that stands apart from its definition."""

    keyword: str
    signal: str
    rest: str


class DbcMessage:
    """The statements of one message. Those that cantools refuses cost only the signal that they define."""

    def __init__(self, name: str, key: int, remarks: list[_Remark], about_protocol: list[str]) -> None:
        self.name, self.key = name, key
        self.definitions: list[re.Match[str]] = []
        self._remarks, self._about_protocol = remarks, about_protocol

    def mentions(self, word: str) -> bool:
        """A quick test that spares cantools the messages which cannot have this name in them."""
        return (
            word in (self.name, id_text(self.key))
            or any(word == definition[1] for definition in self.definitions)
            or any(word in remark.rest for remark in self._remarks if "LongSymbol" in remark.keyword)
        )

    @functools.cached_property
    def signals(self) -> list[Signal]:
        # Real names start with digits or hold accents, which cantools refuses, so it gets stand-ins.
        stand_ins = {definition[1]: f"S{index}" for index, definition in enumerate(self.definitions)}
        statements = list(self._statements(stand_ins))
        kept = [*_OFTEN_UNDEFINED, f"BO_ {self.key} M: {DATA_BYTES} X"]
        try:
            database = parse("\n".join(kept + statements), "dbc")
        except RefusedError:
            statements = _accepted(kept, statements)[len(kept) :]
            database = parse("\n".join(kept + statements), "dbc")
        assert database.dbc
        protocol = database.dbc.attributes.get("ProtocolType")
        declared = (
            protocol.value if protocol else database.dbc.attribute_definitions["ProtocolType"].default_value
        )
        [message] = database.messages

        # In `multiplexer_signal`, cantools leaves the short name of a signal that has a long one.
        order = [statement.split()[1] for statement in statements if statement.startswith("SG_ ")]
        long_names = {}
        for stand_in, theirs in zip(order, message.signals, strict=True):
            long_names[stand_in], theirs.name = theirs.name, stand_in
        names = {stand_in: name for name, stand_in in stand_ins.items()}
        paged = {stand_ins[definition[1]] for definition in self.definitions if definition[2]}
        signals = signals_of(message, j1939=str(declared).upper() == "J1939", other_messages=(self.name,))
        signals = [signal for signal in signals if signal.multiplexer or signal.name not in paged]
        for signal in signals:
            signal.message = self.name if message.name == "M" else message.name
            signal.other_names = (names[signal.name],)
            signal.name = names.get(long_names[signal.name], long_names[signal.name])
        return signals

    def fault(self, name: str) -> str | None:
        """Why the signal of this name cannot be read, if it is defined and cannot."""
        for definition in self.definitions:
            if definition[1] == name and not any(name in signal.other_names for signal in self.signals):
                line = definition.string.count("\n", 0, definition.start()) + 1
                paging = f", or has no multiplexer, or over {MOST_PAGES:,} pages" if definition[2] else ""
                return f"line {line}: {name} is not a well-formed signal{paging}"
        return None

    def _statements(self, stand_ins: dict[str, str]) -> Iterator[str]:
        remarks = {(remark.keyword, remark.signal): remark.rest for remark in self._remarks}  # the last holds
        roots = [
            name for name, page, selects, _ in map(re.Match.groups, self.definitions) if selects and not page
        ]
        for name, page, selects, layout in map(re.Match.groups, self.definitions):
            if layout:
                numbers, unit, _ = layout.split('"')
                numbers = re.sub(r"(?<!\d)\.(?=\d)", "0.", " ".join(numbers.split()))
                unit = unit.rstrip("\\")  # which would escape its quote
                role = (page or "") + "M" * bool(selects)
                yield f'SG_ {stand_ins[name]} {role} {numbers} "{unit}" X'
            if page and roots:  # without this, cantools reads some such signals from every page
                remarks.setdefault(("SG_MUL_VAL_", name), f"{roots[-1]} {page[1:]}-{page[1:]}")
        # Defaults go first, since cantools refuses some definitions without theirs.
        yield from sorted(self._about_protocol, key=lambda statement: "DEF_DEF_" not in statement)
        # Comments go last, so that one with a stray quote can cost only other comments.
        for (keyword, name), rest in sorted(remarks.items(), key=lambda item: item[0][0].startswith("CM_")):
            if not name or name in stand_ins:
                yield f"{keyword} {self.key} {stand_ins.get(name, '')} {_mended(keyword, rest, stand_ins)};"


def read_messages(text: str) -> list[DbcMessage]:
    messages: list[DbcMessage] = []
    remarks: dict[int, list[_Remark]] = defaultdict(list)
    about_protocol: list[str] = []
    message = None
    for found in _STATEMENT.finditer(text):
        statement = found[1]
        if definition := _SIGNAL.match(text, *found.span(1)):
            if message:
                message.definitions.append(definition)
        elif about := _ABOUT_SIGNAL.match(statement) or _ABOUT_MESSAGE.match(statement):
            remarks[key_by_size(int(about[2]))].append(_Remark(about[1], about[3], about[4]))
        elif _ABOUT_PROTOCOL.match(statement):
            about_protocol.append(f"{statement};")
        elif statement.split(maxsplit=1)[0] == "BO_":
            message = None
            if (header := _MESSAGE.match(statement)) and header[2] != _UNSENT:
                key = key_by_size(int(header[1]))
                messages.append(message := DbcMessage(header[2], key, remarks[key], about_protocol))
    return [message for message in messages if message.definitions]


def _mended(keyword: str, rest: str, stand_ins: dict[str, str]) -> str:
    """What follows the signal's name in a remark, without stray text and with any missing punctuation."""
    if keyword == "VAL_":
        pairs = re.findall(r'(?<![\d.])(-?\d++)\s*+("(?:[^"\\]|\\"?)*+")', rest)
        return " ".join(map(" ".join, pairs))
    if keyword == "SIG_VALTYPE_":
        return ": " + rest.replace(":", "").strip()
    if keyword == "SG_MUL_VAL_":
        ranges = re.findall(r"\b(\d{1,20})\s*-\s*(\d{1,20})\b", rest)
        multiplexer = stand_ins.get("".join(rest.split()[:1]))
        if sum(max(int(high) - int(low) + 1, 0) for low, high in ranges) > MOST_PAGES:
            return "Absent 0-0"
        return f"{multiplexer} {', '.join(map('-'.join, ranges))}"
    return re.sub(r'\\"\s*$', '"', rest.removesuffix(";"))  # a last backslash would escape the quote


def _accepted(kept: list[str], statements: list[str]) -> list[str]:
    """`kept`, and those of the statements that cantools reads after it, found by bisection."""
    with suppress(RefusedError):
        parse("\n".join(kept + statements), "dbc")
        return kept + statements
    if half := len(statements) // 2:
        return _accepted(_accepted(kept, statements[:half]), statements[half:])
    return kept
