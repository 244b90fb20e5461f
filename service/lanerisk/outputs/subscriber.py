"""Receives the service's messages."""

from collections.abc import Iterator

import zmq

from lanerisk.errors import InputError

SILENCE_S = 0.25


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
