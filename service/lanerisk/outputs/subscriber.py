"""Receives the service's messages."""

from collections.abc import Iterator

import zmq

from lanerisk.errors import InputError

SILENCE_S = 0.25


def messages(address: str, *, latest_only: bool) -> Iterator[bytes | None]:
    """Yields None whenever the service has been silent for SILENCE_S."""
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.linger, socket.conflate = 0, latest_only
        socket.subscribe(b"")
        try:
            socket.connect(address)
        except zmq.ZMQError as error:
            raise InputError(
                f"{address} is no ZeroMQ address. Write it like tcp://127.0.0.1:5557."
            ) from error
        while True:
            yield socket.recv() if socket.poll(round(SILENCE_S * 1000)) else None
