"""Guesses from names and units which signals of a DBC give each quantity, and drafts a profile of them."""

import functools
import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from lanerisk.inputs.profile.database import Database
from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.signals import Signal
from lanerisk.inputs.profile.units import unit_size, units_of
from lanerisk.samples import Quantity
from lanerisk.study.check.motion import MARKINGS

MOST_LISTED = 4

_LEFT, _RIGHT = r"\b(left|lft|l|lt|lh|links|li)\b", r"\b(right|rt|r|rh|rgt|rechts|re)\b"
_LANE = r"\b(lanes?|lines?|lns?|lln|rln|marking|linie|spur)\b"
_DISTANCE = r"\b(pos|position|dist|distance|offset|c ?0|line)\b"
_QUALITY = r"qual|\bconf|\bprob|exists"
_WORDS = {
    # Each expression but the last must be found in the words of a name. The last makes it likelier.
    "speed": (r"speed|\bspd\b|\bv\b|geschw|veloc|vitesse", r"\bveh|^speed$|\besp\b|\bactl\b"),
    "steering": (
        r"steer|\bstr?\b|\bste\b|\bstw\b|lenk|\bsas\b|\bswa\b|volant|^wheel angle$",
        r"angle|\bang|winkel|\ban\b",
    ),
    "yaw_rate": (r"yaw|gier|lacet", r"rate|\bveh"),
    "left_line": (_LANE, rf"{_LEFT}|\blln\b", _DISTANCE, _LANE),
    "right_line": (_LANE, rf"{_RIGHT}|\brln\b", _DISTANCE, _LANE),
    "lane_offset": (_LANE, r"offset|\bofst\b|\bc ?0\b|\b(cntr|cent(er|re))\b", _LANE),
    "lane_width": (_LANE, r"width|\bwdth\b|breite", _LANE),
    "left_quality": (_LANE, _LEFT, _QUALITY, _LANE),
    "right_quality": (_LANE, _RIGHT, _QUALITY, _LANE),
    "heading": (_LANE, r"\bhead|\bhding\b|\bc ?1\b", _LANE),
    "curvature": (r"\bcurv|\bcr?vtr\b|kruemm|\bc ?2\b", _LANE),
    "gaze": (r"gaze|\battn\b|attent|\beyes?\b|distract", r"zone|region|\bstat"),
    "turn_signal": (
        r"blink|\bturn (sig|ind|lght|light|lamp)|\btrn (lmp|sig)|indicator (left|right)|\bbm (links|rechts)",
        r"signal|switch|\bstat",
    ),
    "assist_active": (
        r"\b(lkas?|lfa|lta|lca|autosteer|autopilot|assist)\b",
        r"\bactive|\bactv\b|engaged",
        "active",
    ),
    "braking": (
        r"brak|\bbrk\b|brems",
        r"press|pedal|switch|schalter|\bappl|fahrer|\bbraking$",
        "pressed|applied",
    ),
}
_OTHER_THING = re.compile(
    r"\b(set|target|tgt|req|request|rq|cmd|command|desired|limit|lim|max|min|obj|object|track|rel|relative|"
    r"offset|zero|disp|display|dis|cruise|acc|engine|fan|checksum|counter|fault|valid|park|soll|fraction|"
    r"warning|warn|error|deriv|drvtv|ui|torque|chksm|lat|trlr|light|ctl|accelerator|offst)\b"
)
_ONE_WHEEL = re.compile(r"\b(wheel|whl|fl|fr|rl|rr)\b")


class Candidates:
    def __init__(self, dbcs: Sequence[Path], senders: set[tuple[str, int]]) -> None:
        """If any `senders` are given, signals of other messages are left out."""
        self._dbcs, self._senders = dbcs, senders
        signals = [
            signal for path in dbcs for signal in Database(path).signals if not senders or self._buses(signal)
        ]
        self._likely: dict[str, list[Signal]] = {}
        for table in TABLES:
            scores = {signal: score for signal in signals if (score := _score(signal, table)) > 0}
            self._likely[table] = sorted(scores, key=lambda signal: -scores[signal])[:MOST_LISTED]

    def hints(self, present: Collection[Quantity]) -> list[str]:
        return [
            f"[{table}] {', '.join(map(_describe, signals))}"
            for table, signals in self._likely.items()
            if signals and not {*(TABLES[table].quantities or MARKINGS)} & {*present}
        ]

    def draft(self, folder: Path) -> str:
        """A profile to be saved in `folder`. A table that needs a person's judgement is commented out."""
        paths, likely = [os.path.relpath(path, folder) for path in self._dbcs], self._likely
        paths = [
            str(dbc.resolve()) if path.startswith("../..") else path
            for dbc, path in zip(self._dbcs, paths, strict=True)
        ]
        lines = [
            "# A draft, guessed from names and units. Read each choice, then test it with lanerisk check.",
            f"dbc = {json.dumps(paths[0] if len(paths) == 1 else paths, ensure_ascii=False)}",
        ]
        by_offset = (
            likely["lane_offset"]
            and likely["lane_width"]
            and not (likely["left_line"] and likely["right_line"])
        )
        unused = ("left_line", "right_line") if by_offset else ("lane_offset", "lane_width")
        for table, signals in likely.items():
            if signals:
                keys, is_complete = _keys(table, signals[0])
                if len(buses := self._buses(signals[0])) > 1:
                    keys.append(f"bus = {json.dumps(buses[0])}  # it also comes on {json.dumps(buses[1])}")
                prefix = "" if is_complete and table not in unused else "# "
                lines += ["", *(prefix + line for line in (f"[{table}]", *keys))]
                lines += [f"# or: {_describe(signal)}" for signal in signals[1:]]
        if missing := [table for table, signals in likely.items() if not signals]:
            lines += ["", f"# Nothing likely for: {', '.join(missing)}"]
        return "\n".join(lines)

    def _buses(self, signal: Signal) -> list[str]:
        mask = 0x83FF_FF00 if signal.j1939 else -1
        return sorted({bus for bus, key in self._senders if (key ^ signal.key) & mask == 0})


def _describe(signal: Signal) -> str:
    return f"{signal} ({signal.unit})" if signal.unit.strip() else str(signal)


def _keys(table: str, signal: Signal) -> tuple[list[str], bool]:
    kind, keys = TABLES[table], [f'signal = "{signal}"']
    if signal.value_names and {name.lower() for name in signal.value_names.values()} <= kind.codes.keys():
        return keys, "on" not in kind.codes
    if kind.codes:
        values = ", ".join(f"{raw} {name}" for raw, name in sorted(signal.value_names.items())[:16])
        return [*keys, f"when = {{ {list(kind.codes)[1]} = [1] }}{f'  # {values}' * bool(values)}"], False
    if kind.dimension == "share" and signal.maximum != 1 and signal.unit != "%":
        return [*keys, "levels = [0, 0.1, 0.7, 1]  # the quality of each raw value"], False
    if unit_size(signal.unit, kind.dimension) is None:
        return [*keys, "unit = " + " or ".join(f'"{unit}"' for unit in units_of(kind.dimension))], False
    return keys, True


def _score(signal: Signal, table: str) -> float:
    *needed, likelier = _WORDS[table]
    name, dimension = _words(signal.name), TABLES[table].dimension
    # The message's name may supply a word, as in LEFT_LANE.Position, but not all of them.
    whole = f"{_words(signal.message)} {name}" if len(needed) > 1 or table == "gaze" else name
    if not (_has_all(needed, whole) and (re.search(needed[-1], name) or re.search(likelier, name))):
        return 0
    score = 2.0 + bool(re.search(likelier, name)) + _has_all(needed, name) - len(name) / 100
    score -= 2 * len(_OTHER_THING.findall(name.replace("offset", "") if dimension == "length" else name))
    score -= bool(_OTHER_THING.search(_words(signal.message))) + (
        table == "speed" and bool(_ONE_WHEEL.search(name))
    )
    if dimension in ("", "share"):
        return score if signal.length <= (8 if dimension else 4) else 0
    if signal.length < (4 if table == "lane_width" else 7):
        return 0
    return score + 1.5 if unit_size(signal.unit, dimension) else score * (not signal.unit.strip())


def _has_all(patterns: Iterable[str], words: str) -> bool:
    return all(re.search(pattern, words) for pattern in patterns)


@functools.cache
def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
