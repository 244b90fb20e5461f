"""Tells systemd that the service is ready, and then that its cycles go on. See sd_notify(3)."""

import os
import socket
from contextlib import suppress


def notify(**fields: object) -> None:
    """Does nothing outside systemd, and never waits."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        message = "\n".join(f"{name}={value}" for name, value in fields.items()).encode()
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            is_abstract = address.startswith("@")
            channel.sendto(message, socket.MSG_DONTWAIT, "\0" + address[1:] if is_abstract else address)
