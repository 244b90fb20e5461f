"""`subscribe`."""

from collections.abc import Iterator

from lanerisk.address import DEFAULT_ADDRESS
from lanerisk.message import Risk
from lanerisk.outputs.subscriber import follow, messages


def subscribe(address: str = DEFAULT_ADDRESS, *, latest_only: bool = True) -> Iterator[Risk]:
    """Yields the running service's messages, and one that is `unavailable` for each 250 ms of silence.

    A slow reader skips to the latest message, unless `latest_only=False`.
    """
    return (received.risk for received in follow(messages(address, latest_only=latest_only)))
