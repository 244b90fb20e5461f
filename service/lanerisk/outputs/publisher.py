"""Publishes each Risk as one single-part JSON message. No subscriber can hold it up."""

import msgspec
import zmq

from lanerisk.message import Risk
from lanerisk.sockets import BoundSocket

_LARGEST_SUBSCRIPTION_BYTES = 4096


class Publisher(BoundSocket):
    def __init__(self, address: str, most_queued: int = 1000) -> None:
        options: dict[int, int] = {zmq.MAXMSGSIZE: _LARGEST_SUBSCRIPTION_BYTES, zmq.SNDHWM: most_queued}
        super().__init__(zmq.PUB, address, "publish", options)
        self._encode = msgspec.json.Encoder().encode

    def publish(self, risk: Risk) -> bytes:
        """Returns the message as it was sent."""
        message = self._encode(risk)
        self.socket.send(message)
        return message
