"""A ZeroMQ socket that has its address to itself."""

import errno
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import zmq

from lanerisk.errors import InputError

_IPC = "ipc://"


class BoundSocket:
    def __init__(self, kind: int, address: str, purpose: str, options: Mapping[int, int]) -> None:
        self.socket: zmq.Socket[bytes] = zmq.Context().socket(kind)
        for option, value in {zmq.LINGER: 0, **options}.items():
            self.socket.setsockopt(option, value)
        try:
            self._bind(address.replace("://localhost:", "://127.0.0.1:"))
        except zmq.ZMQError as error:
            self.close()
            remedy = (
                "Is lanerisk already running? Stop it, or give another address."
                if error.errno == errno.EADDRINUSE
                else "Give an address of this machine, such as tcp://127.0.0.1:5557 or ipc:///tmp/lanerisk."
            )
            raise InputError(
                f"Cannot {purpose} at {address}: {zmq.strerror(error.errno or 0)}. {remedy}"
            ) from error
        self.address = self.socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.socket.context.destroy()

    def _bind(self, address: str) -> None:
        # ZeroMQ would take over a path that is in use, and delete a file that is no socket.
        if address.startswith(_IPC) and (path := Path(address.removeprefix(_IPC))).exists():
            if not path.is_socket():
                raise zmq.ZMQError(errno.EEXIST)
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(path)) != errno.ECONNREFUSED:
                    raise zmq.ZMQError(errno.EADDRINUSE)
        self.socket.bind(address)
