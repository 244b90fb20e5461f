"""Units as DBC files spell them, and their size in SI."""

import math
import re

_SPELLINGS = {
    "speed": {
        "m/s": (1.0, "mps meterpersecon"),
        "km/h": (1 / 3.6, "kph kmh kmph km^h kilometerperhour"),
        "mph": (0.44704, "mi/h"),
    },
    "angle": {
        "rad": (1.0, "m/m"),
        "deg": (math.pi / 180, "° º °grad grad degreofarc degreeofarc"),
        "mrad": (1e-3, ""),
    },
    "angular rate": {
        "rad/s": (1.0, "radps"),
        "deg/s": (math.pi / 180, "degps dps °/s º/s °grad/s grad/s degré/s degreofarcpersecon"),
        "mrad/s": (1e-3, ""),
    },
    "length": {
        "m": (1.0, ""),
        "cm": (0.01, "centimeter"),
        "mm": (1e-3, "millimeter"),
        "ft": (0.3048, "feet"),
        "in": (0.0254, "inch"),
    },
    "curvature": {"1/m": (1.0, "1pm rad/m m^-1 m-1"), "1/km": (1e-3, "")},
    "share": {"1": (1.0, "- none"), "%": (0.01, "percent")},
}
_WORDS = {
    r"unit_|\s": "",
    r"\b(degrees?|degs)\b": "deg",
    r"\bradians?\b": "rad",
    r"\b(meters?|metres?)\b": "m",
    r"\bkilomet(er|re)s?\b": "km",
    r"\b(seconds?|sec|sek)\b": "s",
    r"\b(hour|hr)\b": "h",
}


def units_of(dimension: str) -> dict[str, float]:
    """The usual units of a dimension, SI first, with their sizes."""
    return {name: size for name, (size, _) in _SPELLINGS[dimension].items()}


def unit_size(unit: str, dimension: str) -> float | None:
    """None if the unit is not known to be one of that dimension."""
    spelling = unit.lower() or "none"
    for pattern, short in _WORDS.items():
        spelling = re.sub(pattern, short, spelling)
    known = _SPELLINGS[dimension].items()
    return next((size for name, (size, others) in known if spelling in (name, *others.split())), None)


def unit_in_title(title: str) -> str:
    """That of `Speed (km/h)`, `Yaw [deg]` or `speed_mps`, or nothing."""
    ending = re.search(r"[(\[]\s*([^()\[\]]+?)\s*[)\]]$|_([^\W_]+)$", title)
    unit = (ending[1] or ending[2]) if ending else ""
    return unit if any(unit_size(unit, dimension) for dimension in _SPELLINGS) else ""
