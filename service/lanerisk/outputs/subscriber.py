"""Receives the service's messages."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
import zmq

from lanerisk.errors import InputError
from lanerisk.message import Risk

SILENCE_S = 0.25


class Received(NamedTuple):
    risk: Risk
    message: bytes
    fault: str | None = None
    """Why this stands in for a message of the service."""


def messages(address: str, *, latest_only: bool, reminder_s: float = SILENCE_S) -> Iterator[bytes | None]:
    """Yields None once the service has been silent for SILENCE_S, and then every `reminder_s`."""
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.linger, socket.conflate = 0, latest_only
        socket.subscribe(b"")
        try:
            socket.connect(address)
        except zmq.ZMQError as error:
            raise InputError(
                f"{address} is no ZeroMQ address. Write it like tcp://127.0.0.1:5557."
            ) from error
        wait_s = SILENCE_S
        while True:
            message = socket.recv() if socket.poll(round(wait_s * 1000)) else None
            wait_s = reminder_s if message is None else SILENCE_S
            yield message


def follow(messages: Iterable[bytes | None]) -> Iterator[Received]:
    """Silence, and whatever is not our message, become a Risk that is `unavailable`."""
    decoder, earlier_s = msgspec.json.Decoder(Risk), time.monotonic()
    last = Risk(seq=-1, time_s=time.time(), status="unavailable", reasons=(), car_width_m=math.nan)
    for message in messages:
        now_s = time.monotonic()
        if message is not None and (risk := _understood(message, decoder)):
            received = Received(risk, message)
        else:
            received = stand_in(
                "service_silent" if message is None else "foreign_message", last, now_s - earlier_s
            )
        last, earlier_s = received.risk, now_s
        yield received


def stand_in(fault: str, last: Risk, elapsed_s: float) -> Received:
    """`seq` and `time_s` go on, so that a receiver can tell a silent service from a dead link."""
    time_s = round(last.time_s + elapsed_s, 3)
    risk = Risk(
        seq=last.seq + 1, time_s=time_s, status="unavailable", reasons=(fault,), car_width_m=last.car_width_m
    )
    return Received(risk, msgspec.json.encode(risk), fault)


def _understood(message: bytes, decoder: msgspec.json.Decoder[Risk]) -> Risk | None:
    try:
        risk = decoder.decode(message)
    except ValueError, RecursionError, msgspec.DecodeError:
        return None
    return risk if risk.schema == 1 and 0 <= (risk.p_departure or 0) <= 1 else None
