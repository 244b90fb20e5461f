"""A CAN database in any format that cantools reads: DBC, ARXML, KCD or SYM."""

import functools
import re
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.inputs.dbc import DbcMessage, read_messages
from lanerisk.inputs.signals import RefusedError, Signal, parse, signals_of
from lanerisk.inputs.text import read_text

LARGEST_DATABASE_MB = 64

_SIGNATURES = {
    "arxml": r"(?s)\A\s*<.*?\bAUTOSAR\b",
    "kcd": r"(?s)\A\s*<.*?\bNetworkDefinition\b",
    "sym": r"(?m)^FormatVersion=",
}
# cantools reads only version 6 of SYM, which spells three things differently from version 5.
_SYM_5_TO_6 = {r"^FormatVersion=[56]\.0.*": "FormatVersion=6.0 //", "^DLC=": "Len=", "^enum +": "Enum="}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = read_text(path, LARGEST_DATABASE_MB)
        found = [name for name, signature in _SIGNATURES.items() if re.search(signature, text[:10_000])]
        # A DBC's messages are parsed as they are needed, and the other formats whole.
        self._parsed = self._parse(text, found[-1]) if found else []
        self._messages: list[DbcMessage] = [] if found else read_messages(text)
        if not (self._parsed or self._messages):
            raise InputError(f"{path} defines no CAN messages. Give a DBC, ARXML, KCD or SYM file that does.")

    @functools.cached_property
    def signals(self) -> list[Signal]:
        return self._parsed + [signal for message in self._messages for signal in message.signals]

    def find(self, name: str) -> list[Signal]:
        """The signals called so. One that a gateway repeats unchanged on another bus counts once."""
        messages = [message for message in self._messages if all(map(message.mentions, name.split(".")))]
        for message in messages:
            for faulty, fault in message.faults():
                if name in (faulty, f"{message.name}.{faulty}"):
                    raise InputError(f"{self.path}, {fault}. Mend its definition, or use another signal.")
        signals = self._parsed + [signal for message in messages for signal in message.signals]
        found = [signal for signal in signals if signal.is_called(name)]
        # A long name's abbreviation can be another signal's whole name.
        found = [signal for signal in found if name.endswith(signal.name)] or found
        return list({(*signal.encoding, *signal.pages): signal for signal in found}.values())

    def messages_at(self, key: int) -> list[str]:
        """The names of the messages that have this ID."""
        messages = [message for message in self._messages if message.key == key]
        signals = self._parsed + [signal for message in messages for signal in message.signals]
        return [signal.message for signal in signals if signal.key == key]

    def _parse(self, text: str, database_format: str) -> list[Signal]:
        if database_format == "sym":
            for old, new in _SYM_5_TO_6.items():
                text = re.sub(old, new, text, flags=re.MULTILINE)
        try:
            database = parse(f"{text.lstrip()}\n", database_format)
        except RefusedError as error:
            raise InputError(
                f"{self.path} cannot be read as {database_format.upper()}: {str(error)[:300].rstrip('.')}. "
                "Mend it, or export it as a DBC."
            ) from error
        has_buses = len({message.bus_name for message in database.messages}) > 1
        return [
            signal
            for message in database.messages
            for signal in signals_of(message, bus=message.bus_name if has_buses else "")
        ]
