"""A source's time stamps on the car's clock. They stay whole nanoseconds until the offset is added."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal, DecimalException

import numpy as np

from lanerisk.inputs.csv_reader import plain_number
from lanerisk.inputs.profile.schema import Time

NS_PER_S = 10**9
NS_PER_UNIT = {"s": NS_PER_S, "ms": 10**6, "us": 1000, "ns": 1, "filetime": 100}
FILETIME_OF_1970 = 116_444_736_000_000_000
LATEST_NS = 4_500_000_000 * NS_PER_S
"""In the year 2112."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_STOPWATCH = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d*)?)")
_ROUNDED = re.compile(r"\d(?:[.,](\d{0,12}))?[Ee]\+?(09|1\d)")


class StampError(ValueError):
    """Its text completes "the time ...", and ends with the remedy."""


class Timestamps:
    def __init__(self, time: Time) -> None:
        self._unit, self._drift = time.unit, time.drift_ppm * 1e-6
        self._offset_ns = int(Decimal(repr(time.offset_s)) * NS_PER_S)
        self._first_ns: int | None = None

    def nanoseconds(self, cell: str, delimiter: str = ",") -> int:
        """Since 1970, or since the start of the source's own clock."""
        if self._unit == "iso":
            return _iso_ns(cell)
        try:
            number = int(cell) if cell.isdecimal() else self._decimal(cell, delimiter)
            stamp_ns = int((number - FILETIME_OF_1970 * (self._unit == "filetime")) * NS_PER_UNIT[self._unit])
        except StampError:
            raise
        except DecimalException, ValueError, OverflowError:
            remedy = 'For a date, set unit = "iso".' if ":" in cell else "Give every row a time."
            raise StampError(f'cannot be "{cell[:40]}". {remedy}') from None
        if abs(stamp_ns) > LATEST_NS:
            raise StampError(f'cannot be {cell[:40]} with unit = "{self._unit}". Set `unit` under [time].')
        return stamp_ns

    def on_car_clock_s(self, stamps_ns: Sequence[int] | np.ndarray) -> np.ndarray:
        """Drift counts from the first stamp that it is ever given."""
        own_ns = np.asarray(stamps_ns, np.int64)
        if self._first_ns is None and len(own_ns):
            self._first_ns = int(own_ns[0])
        drifted_ns = np.rint((own_ns - (self._first_ns or 0)) * self._drift).astype(np.int64)
        shifted_ns = own_ns + drifted_ns + self._offset_ns
        whole_s, rest_ns = np.divmod(shifted_ns, NS_PER_S)
        return np.where(np.abs(shifted_ns) < 2**53, shifted_ns / NS_PER_S, whole_s + rest_ns / NS_PER_S)

    def _decimal(self, cell: str, delimiter: str) -> Decimal:
        if cell.replace(".", "", 1).isdecimal():
            return Decimal(cell)
        if self._unit == "s" and (parts := _STOPWATCH.fullmatch(cell)):
            return 3600 * int(parts[1] or 0) + 60 * int(parts[2]) + Decimal(parts[3].replace(",", "."))
        rounded = _ROUNDED.fullmatch(cell)
        if rounded and 10 ** (int(rounded[2]) - len(rounded[1] or "")) * NS_PER_UNIT[self._unit] > 10**8:
            raise StampError(f"{cell} has been rounded by a spreadsheet. Give the original file.")
        number = Decimal(plain_number(cell, delimiter))
        if number.adjusted() > 30:
            raise ValueError(cell)
        return number


def _iso_ns(cell: str) -> int:
    """Without a zone it is UTC, so that the result is the same on every machine."""
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        raise StampError(f'cannot be "{cell[:40]}". ISO 8601 is like 2026-03-01T14:05:09.250Z.') from None
    stamp_ns = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    if abs(stamp_ns) > LATEST_NS:
        raise StampError(f"{cell} is no date of a drive. Give every row its time.")
    return stamp_ns
