"""The signals of some databases that could give each table of a profile, the likeliest first."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from lanerisk.inputs.frames import Sender
from lanerisk.inputs.profile.database import Database
from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.signals import Signal
from lanerisk.samples import Quantity
from lanerisk.study.check.motion import MARKINGS
from lanerisk.study.check.names import fit_of
from lanerisk.study.check.proposal import UNKNOWN_SIGN, Proposal, propose

MOST_LISTED = 4
MOST_NAMESAKES = 4
"""A name that more messages share belongs to a list of objects, such as a radar's."""


class Candidates:
    def __init__(self, dbcs: Sequence[Path], senders: set[Sender], bus: str | None = None) -> None:
        """If any `senders` are given, signals of other messages are left out."""
        self.dbcs, self._senders, self._bus = dbcs, senders, bus
        self._messages: dict[tuple[Path, str, int], list[Signal]] = defaultdict(list)
        for path in dbcs:
            for signal in Database(path).signals:
                self._messages[path, signal.message, signal.key].append(signal)
        signals = [signal for siblings in self._messages.values() for signal in siblings]
        self._namesakes = Counter(signal.name for signal in signals)
        self._full_namesakes = Counter(map(str, signals))
        self.likely = {table: self._ranked(table)[:MOST_LISTED] for table in TABLES}

    def hints(self, present: Collection[Quantity]) -> list[str]:
        return [
            f"[{table}] {', '.join(describe(one.signal) for one in proposals)}"
            for table, proposals in self.likely.items()
            if proposals and not {*(TABLES[table].quantities or MARKINGS)} & {*present}
        ]

    def _ranked(self, table: str) -> list[Proposal]:
        ranked = []
        for siblings in self._messages.values():
            for signal in siblings:
                if self._namesakes[signal.name] > MOST_NAMESAKES or not (
                    fit := fit_of(signal, siblings, table)
                ):
                    continue
                buses = self._buses(signal)
                if self._senders and not buses:
                    continue
                proposal = propose(table, signal, siblings)
                if not fit.is_plain:
                    proposal.doubts.insert(0, "By its name, this may be something else.")
                if self._full_namesakes[str(signal)] > 1:
                    proposal.doubts.append("Several messages have this name. Give the ID in its place.")
                if len(buses) > 1 and not self._bus:
                    proposal.keys["bus"] = (
                        f"{json.dumps(buses[0])}  # it also comes on {json.dumps(buses[1])}"
                    )
                ranked.append(
                    ((not fit.is_plain, bool({*proposal.doubts} - {UNKNOWN_SIGN}), -fit.score), proposal)
                )
        return [proposal for _, proposal in sorted(ranked, key=lambda pair: pair[0])]

    def _buses(self, signal: Signal) -> list[str]:
        mask = 0x83FF_FF00 if signal.j1939 else -1
        return sorted({sender.bus for sender in self._senders if (sender.key ^ signal.key) & mask == 0})


def describe(signal: Signal) -> str:
    return f"{signal} ({signal.unit})" if signal.unit.strip() else str(signal)
