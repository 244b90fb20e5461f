"""The raw values by which a sender says that it has no value: not available, error and the like."""

import re

from lanerisk.inputs.signals import Signal

_NOT_AVAILABLE = re.compile(
    r"(?<![a-z])(?<!no[ _])(sna(?![a-z])|n/a|not.?(avail|valid|determ)|unavail|invalid|unknown|undefined"
    r"|no.?data|fault|error|fehler|init)",
    re.IGNORECASE,
)
_J1939_NO_STATE = re.compile(
    r"reserved|n.?t.?care|no.?action|not.?(used|support|install|defin)", re.IGNORECASE
)


def invalid_raws(signal: Signal, is_j1939: bool) -> list[int]:
    """Values that the database names so, and the customary ones.

    The range alone is no guide: in real files it is often wrong.
    """
    raws = {raw for raw, name in signal.value_names.items() if _NOT_AVAILABLE.search(name)}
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
        raws |= {raw for raw in top if _J1939_NO_STATE.search(signal.value_names.get(raw, "reserved"))}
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
