"""`subscribe`."""

import math
import time
from collections.abc import Iterator

import msgspec

from lanerisk.address import DEFAULT_ADDRESS
from lanerisk.errors import InputError
from lanerisk.monitor.risk import Risk
from lanerisk.outputs.subscriber import messages


def subscribe(address: str = DEFAULT_ADDRESS, *, latest_only: bool = True) -> Iterator[Risk]:
    """Yields the running service's messages, and one that is `unavailable` for each 250 ms of silence.

    A slow reader skips to the latest message, unless `latest_only=False`.
    """
    decoder, heard_s = msgspec.json.Decoder(Risk), time.monotonic()
    last = Risk(seq=-1, time_s=time.time(), status="unavailable", reasons=(), car_width_m=math.nan)
    for message in messages(address, latest_only=latest_only):
        if message is None:
            yield Risk(
                seq=last.seq,
                time_s=last.time_s + time.monotonic() - heard_s,
                status="unavailable",
                reasons=("no_service",),
                car_width_m=last.car_width_m,
            )
            continue
        try:
            last, heard_s = decoder.decode(message), time.monotonic()
        except msgspec.DecodeError as error:
            raise InputError(f"What {address} sends is not lanerisk's message. Check the address.") from error
        yield last
