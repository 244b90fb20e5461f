"""How well a signal's name, unit and size fit each table of a profile."""

import functools
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.signals import Signal
from lanerisk.inputs.profile.units import unit_size

LEFT, RIGHT = "left|lft|l|lt|lh|links|li|lln|gauche", "right|rt|r|rh|rgt|rght|rechts|re|rln|droite?"


class _Vocabulary(NamedTuple):
    """Each expression matches whole words."""

    needed: tuple[str, ...]
    """The last stands in the signal's name. The others may come from its message's, as in LEFT_LANE.C0."""
    likelier: str
    harmless: str = ""


_LANE = "lanes?|lines?|lns?|lln|rln|marking|mrkg|linie|spur"
_DISTANCE = "pos|position|dist|distance|offset|c 0|line"
_QUALITY = r"qual\w*|conf\w*|prob\w*|exists"
_CAMERA = f"{_LANE}|{LEFT}|{RIGHT}|virtual|ego|host|sns|sense|to|of|edge|lat|lateral"
_VEHICLE = r"veh\w*|car|esp|esc|abs|long"
_WHEEL = "wheels?|whl|rad|roues"
_BLINKER = r"blink\w*|turn|trn|indicators?|clignotant"

_VOCABULARY = {
    "speed": _Vocabulary(
        (r"speeds?|spd|v|\w*geschw\w*|veloc\w*|vitesse|kmh",),
        _VEHICLE,
        f"{_WHEEL}|[fr][lr]|[hv][lr]|front|rear|left|right|avg|drvn|brk|eng|real|ref",
    ),
    "steering": _Vocabulary(
        (r"steer\w*|strg?|ste|st w|stw|lenk\w*|sas|swa|volant", r"angle?|ang|an|\w*winkel|position|lrw"),
        "sas|sensors?|wheel|whl|wh",
        "hp|pin|comp|est|safe|st|w",
    ),
    "yaw_rate": _Vocabulary((r"yaw|gier\w*|lacet",), f"{_VEHICLE}|rate|rte?", "w|vitesse|dyn|comp|imu"),
    "left_line": _Vocabulary((_LANE, LEFT, _DISTANCE), _LANE, _CAMERA),
    "right_line": _Vocabulary((_LANE, RIGHT, _DISTANCE), _LANE, _CAMERA),
    "lane_offset": _Vocabulary((_LANE, "offset|off?st|c 0|cntr|cent(er|re)"), _LANE, _CAMERA),
    "lane_width": _Vocabulary((_LANE, r"width|wdth|\w*breite"), _LANE, _CAMERA),
    "left_quality": _Vocabulary((_LANE, LEFT, _QUALITY), _LANE, _CAMERA),
    "right_quality": _Vocabulary((_LANE, RIGHT, _QUALITY), _LANE, _CAMERA),
    "heading": _Vocabulary((_LANE, r"head\w*|hdi?ng|c 1"), _LANE, f"{_CAMERA}|angle?|tngn?t"),
    "curvature": _Vocabulary((r"curv\w*|cr?vtr|kruemm\w*|c 2",), _LANE, f"{_CAMERA}|frst|first|seg"),
    "gaze": _Vocabulary(
        (r"gaze|eyes?|dms|drvr?|driver", r"gaze|attn|attent\w*|distract\w*|zone|region|aoi"), "zone|region"
    ),
    "turn_signal": _Vocabulary(
        (_BLINKER, rf"blink\w*|(turn|trn) (sig\w*|ind\w*|li?ght|la?mp|switch|stalk)|{LEFT}"),
        "lamps?|lmp|lights?|lght|swtch|switch|lvr",
        "sig|ind|signals|signaling|stalk|lever|atv|active|on",
    ),
    "assist_active": _Vocabulary(
        (r"lkas?|lfa|lta|autosteer|autopilot|cent(e?ring)|^assist|lane assist", "active|actv|engaged"),
        "autosteer|cent(e?ring)",
        "lane",
    ),
    "braking": _Vocabulary(
        (r"brak\w*|brk|bped|brems\w*", r"pressed|pedal|bped|switch|\w*schalter|fahrer|driver|^braking$"),
        r"pressed|driver|drv|fahrer",
        r"appl\w*|active",
    ),
}
_PLAIN = r"signal|actl|actual|val|value|stat|sta|state|status|info|[db]|\d+"
_NOT_MEASURED = (
    r"set\w*|target|tgt|req\w*|rq|cmd|command|control|desired|soll|anf|obj\w*|tracks?|tr|lead|radar|display|"
    "dsply|hud|ui|cruise|crz|acc|fan|motors|wiper|park|parking|trailer|trlr|gps"
)
"""In a name or its message's: what the car was asked for, what it shows, or something else that moves."""
_OTHER_THING = (
    f"{_NOT_MEASURED}|limit|lim|max|min|rel|relative|zero|bias|disp|dis|hand|checksum|chksm|chk|crc|cs|counter|"
    "cnt|fault|error|valid|validity|qf|q|vz|sign|fraction|warn|warning|deriv|drvtv|radius|torque|ctl|not|inv|"
    "blind"
)
_DIFFERENT = {
    "speed": r"lat|lateral|yaw|steer\w*|lenk\w*|gier\w*|cluster|clu",
    "steering": r"rate|speed|spd|offset|offst|\w*geschw",
    "yaw_rate": "offset|accel",
    "lane_offset": f"{LEFT}|{RIGHT}",
    "turn_signal": rf"{RIGHT}|warn\w*|hazard",
}


class Fit(NamedTuple):
    score: float
    is_plain: bool
    """Every word of the name is one that this quantity is known by, or one that its neighbours share."""


def fit_of(signal: Signal, siblings: Sequence[Signal], table: str) -> Fit | None:
    (*context, own), likelier, harmless = _VOCABULARY[table]
    name, message = words(signal.name), words(signal.message)
    whole = f"{message} {name}"
    if not (has(own, name) and all(has(one, name) or has(one, whole) for one in context)):
        return None
    dimension = TABLES[table].dimension
    has_unit = dimension not in ("", "share") and unit_size(signal.unit, dimension) is not None
    if dimension in ("", "share"):
        if signal.length > (8 if dimension else 4):
            return None
    elif signal.length < (4 if table == "lane_width" else 7) or (signal.unit.strip() and not has_unit):
        return None
    other = "|".join(filter(None, (_OTHER_THING, _DIFFERENT.get(table))))
    if has(other, name):
        return None
    known = "|".join(filter(None, (*context, own, likelier, harmless, _PLAIN)))
    strange = {*without(known, name)} - {*message.split()} - _shared_words(siblings)
    is_whole = all(has(one, name) for one in context)
    is_elsewhere = has(_NOT_MEASURED, message) and not has("lvr|lever|stalk", name)
    if table == "steering" and not is_whole:  # assistants have messages with a bare angle too
        is_elsewhere |= bool(without(f"{known}|{_VEHICLE}", message))
    if table == "curvature":  # that of the car's own path would even pass the tests of physics
        is_elsewhere |= has(r"v?path|veh\w*", whole) and not has(_LANE, name)
    if table == "speed":  # much else has one
        is_elsewhere |= not (has(f"{_VEHICLE}|{_WHEEL}", whole) or has("speed|engine", message))
    score = 1.5 * has_unit + has(likelier, name) + is_whole / 2 - len(strange) - len(name) / 100
    score += 0.6 * has((*context, own)[0], message) - has("stalks?", whole) / 2
    score += 0.4 * (table == "yaw_rate" and has(_VEHICLE, message))  # rather than a bare gyroscope's
    if table in ("speed", "heading", "curvature") and has(
        rf"{LEFT}|{RIGHT}|[fr][lr]|[hv][lr]|(mrkg|marking) \d", name
    ):
        score -= 2.5  # of one wheel or marking
    if has_unit and signal.scale:  # of two alike, the finer
        score -= math.log10(abs(signal.scale) * (unit_size(signal.unit, dimension) or 1)) / 3
    return Fit(score, not (strange or is_elsewhere))


def has(pattern: str, text: str) -> bool:
    return _whole_words(pattern).search(text) is not None


def without(pattern: str, text: str) -> list[str]:
    return _whole_words(pattern).sub(" ", text).split()


@functools.cache
def words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


@functools.cache
def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


def _shared_words(siblings: Sequence[Signal]) -> set[str]:
    """Such as the name of the sender, with which each signal starts."""
    counts = Counter(word for signal in siblings for word in {*words(signal.name).split()})
    return {word for word, count in counts.items() if count >= max(3, len(siblings) / 2)}
