"""The raw values by which a sender says that it has no value: not available, error and the like."""

import re

from lanerisk.inputs.profile.signals import Signal

_WORDS = (
    r"sna(?![a-z])|n/a|not.?(avail|valid|determ)|unavail|invalid|unknown|undefined|no.?data|fault|error|fail"
    r"|init|fehler|ung(ü|ue)ltig|nicht.?verf"
)
# A word by itself, or the last one of a name such as SignalInvalid.
_NOT_AVAILABLE = re.compile(
    rf"(?<![a-z])(?<!no[ _])({_WORDS})|(?-i:(?<=[a-z])(?<!No)(?=[A-Z]))({_WORDS})(?-i:[a-z]*)$", re.IGNORECASE
)
_DENIED = re.compile(
    r"(?<![a-z])(not?|keine?|ohne)[ _]?([a-z]+[ _])?(fault|error|fail|fehler)"
    r"|(fault|error|fehler).?(none|fre)",
    re.IGNORECASE,
)
_SPARE = re.compile(
    r"reserv|default|neutralwert|n.?t.?care|no.?action|not.?(used|support|install|defin)"
    r"|nicht.?(verb|vorh|def)",
    re.IGNORECASE,
)
_SPARE_CODES = 16
"""So many of a measurement's highest raw values may be set aside by such a name."""


def invalid_raws(signal: Signal, is_j1939: bool) -> list[int]:
    """Values that the database names so, and the customary ones.

    The range alone is no guide: in real files it is often wrong.
    """
    names = signal.value_names.items()
    raws = {raw for raw, name in names if _NOT_AVAILABLE.search(_DENIED.sub("", name))}
    if signal.length >= 7:
        raws |= {raw for raw, name in names if raw >= 2**signal.length - _SPARE_CODES and _SPARE.search(name)}
    if signal.invalid_raw is not None:
        raws.add(signal.invalid_raw)
    extreme = -(2 ** (signal.length - 1)) if signal.signed else 2**signal.length - 1
    value, slack = extreme * signal.scale + signal.offset, abs(signal.scale) / 2
    has_range = signal.minimum < signal.maximum and signal.length >= 8 and not signal.floating
    if has_range and not signal.minimum - slack <= value <= signal.maximum + slack:
        raws.add(extreme)
    if is_j1939 and signal.length > 1 and not (signal.signed or signal.floating):
        # The top two are "error" and "not available", unless the database gives them another meaning.
        top = extreme - 1, extreme
        raws |= {raw for raw in top if _SPARE.search(signal.value_names.get(raw, "reserved"))}
    return sorted(raws)


def valid_ranges(signal: Signal, is_j1939: bool) -> list[tuple[float, float]]:
    """A valid raw value lies in all of these."""
    ranges: list[tuple[float, float]] = []
    if is_j1939 and signal.length >= 8 and not (signal.signed or signal.floating or signal.length % 4):
        ranges.append((0, (0xFB << signal.length - 8) - 1))  # J1939 reserves a top byte over 0xFA
    if signal.is_bounded and signal.scale:
        low, high = sorted(
            (limit - signal.offset) / signal.scale for limit in (signal.minimum, signal.maximum)
        )
        ranges.append((low - 0.5, high + 0.5))
    return ranges
