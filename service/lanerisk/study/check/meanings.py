"""What the raw values of a signal mean, by its value table or its comment."""

import re

from lanerisk.inputs.profile.signals import Signal
from lanerisk.study.check.names import has, words

NO_VALUE = "not_available"
_NO_VALUE = (
    r"sna|fault\w*|err|error|fehler|init?|invalid|unknown|undefined|reserved|unused|unavailable|no data|"
    r"not (allowed|used|determined|available)"
)
_OFF = "off|no|not|none|nothing|kein|nicht|aus|inactive|idle|released|false|depressed"
_STATES = {
    # The first that matches holds, so that a passenger's side mirror is a mirror.
    "gaze": {
        "unknown": _NO_VALUE,
        "off_road": "off road|not on road|other|distracted|away",
        "mirror": "mirrors?",
        "side_window": "side window|(left|right|driver|passenger) window",
        "road": "(front )?wind(shield|screen)$|^(eyes )?(on )?road$|^forward( road)?$|^road ahead$",
        "periphery": "periphery",
        "cluster": "cluster|instruments?|speedometer",
        "console": "console|infotainment|radio|cent(er|re) (stack|display)",
        "object": "object|phone|lap",
        "passenger": "passenger$",
        "eyes_closed": "closed",
    },
    "turn_signal": {
        "hazard": "hazards?|both|left (and )?right",
        "off": _OFF,
        NO_VALUE: _NO_VALUE,
        "left": "left|links",
        "right": "right|rechts",
    },
    "switch": {
        NO_VALUE: _NO_VALUE,
        "off": _OFF,
        "on": r"on|ein|yes|true|active|aktiv|engaged|pressed|appl\w+|braking|bet\w*",
    },
    "sign": {"negative": r"negativ\w*|right|rechts|cw", "positive": r"positiv\w*|left|links|ccw"},
    "validity": {"bad": f"{_NO_VALUE}|not|degraded", "good": "ok|valid|normal|gueltig\\w*"},
    "quality": {
        "0": f"{_NO_VALUE}|very low|none|no",
        "0.1": "low",
        "1": "very high|highest",
        "0.7": "high|medium",
    },
}


def value_names(signal: Signal) -> dict[int, str]:
    """Its value table, or else a comment such as `0 = off, 1 = left`."""
    listed = re.findall(r"\b(\d{1,3}) ?= ?([A-Za-z][A-Za-z ]*)", signal.comment)
    names = signal.value_names or {int(raw): name.strip() for raw, name in listed}
    return {raw: name for raw, name in sorted(names.items()) if 0 <= raw < 2**signal.length}


def states_of(signal: Signal, kind: str) -> dict[str | None, list[int]]:
    """The raw values of each state. Those under None have a name that is not understood."""
    found: dict[str | None, list[int]] = {}
    for raw, name in value_names(signal).items():
        if name.lower().startswith(f"{signal.name.lower()}_"):
            name = name[len(signal.name) :]
        found.setdefault(state_of(name, kind), []).append(raw)
    return found


def state_of(name: str, kind: str) -> str | None:
    return next((state for state, pattern in _STATES[kind].items() if has(pattern, words(name))), None)


def stated_sign(signal: Signal) -> int | None:
    """1 if its comment counts left as positive, and -1 if right."""
    text = re.sub(r"(counter|anti) ?clockwise", "left", words(signal.comment)).replace("clockwise", "right")
    sides = [*dict.fromkeys(re.findall(r"\b(left|right)\b(?! (?:lane|line|marking|boundary|edge))", text))]
    signs = [*dict.fromkeys(re.findall(r"\b(positive|negative)\b", text))]
    if not sides or len(sides) != len(signs):
        return None
    return 1 if (sides[0] == "left") == (signs[0] == "positive") else -1  # they are named in the same order
