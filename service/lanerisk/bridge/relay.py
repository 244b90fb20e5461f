"""Hands each message to the links as it comes, and speaks for the service while that is silent."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from lanerisk.bridge.links import Link
from lanerisk.monitor.risk import Risk
from lanerisk.outputs.subscriber import messages

PERIOD_S = 0.04
_STEADY_S = 2.0
"""A link is called back once it has worked for this long, lest one that flaps fill the log."""

log = logging.getLogger(__name__)


def relay(address: str, links: Sequence[Link]) -> None:
    """Runs until it is interrupted. Its last word is `unavailable`, so that no warning stays on."""
    failed_s: dict[Link, float] = {}

    def send(risk: Risk, message: bytes) -> None:
        for link in links:
            try:
                link.send(risk, message)
            except OSError as error:
                if link not in failed_s:
                    log.error("Cannot send to %s: %s. The bridge keeps trying.", link.title, error)
                failed_s[link] = time.monotonic()
            else:
                if time.monotonic() - failed_s.get(link, math.inf) > _STEADY_S:
                    del failed_s[link]
                    log.info("Sending to %s again.", link.title)

    risk = None
    try:
        for risk, message in _risks(messages(address, latest_only=True, reminder_s=PERIOD_S), address):
            send(risk, message)
    finally:
        if risk:
            send(*_unavailable("bridge_stopped", risk, PERIOD_S))


def _risks(received: Iterable[bytes | None], address: str) -> Iterator[tuple[Risk, bytes]]:
    decoder = msgspec.json.Decoder(Risk)
    risk = Risk(seq=-1, time_s=time.time(), status="unavailable", reasons=(), car_width_m=math.nan)
    earlier_s = time.monotonic()
    earlier_fault: str | None = "starting"
    for message in received:
        now_s, fault = time.monotonic(), None
        if message is None:
            fault = "service_silent"
        elif understood := _understood(message, decoder):
            risk = understood
            yield risk, message
        else:
            fault = "foreign_message"
        if fault:
            risk, message = _unavailable(fault, risk, now_s - earlier_s)
            yield risk, message
        if fault != earlier_fault:
            log.info(_NEWS[fault], address)
        earlier_s, earlier_fault = now_s, fault


_NEWS = {
    None: "Passing on the messages from %s.",
    "service_silent": "No messages from %s. Sending `unavailable`.",
    "foreign_message": "What %s sends is not lanerisk's message. Sending `unavailable`.",
}


def _understood(message: bytes, decoder: msgspec.json.Decoder[Risk]) -> Risk | None:
    try:
        risk = decoder.decode(message)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    return risk if risk.schema == 1 and 0 <= (risk.p_departure or 0) <= 1 else None


def _unavailable(reason: str, last: Risk, elapsed_s: float) -> tuple[Risk, bytes]:
    """`seq` and `time_s` go on, so that a receiver can tell a silent service from a dead link."""
    risk = Risk(
        seq=last.seq + 1,
        time_s=round(last.time_s + elapsed_s, 3),
        status="unavailable",
        reasons=(reason,),
        car_width_m=last.car_width_m,
    )
    return risk, msgspec.json.encode(risk)
