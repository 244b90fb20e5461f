"""Hands each message to the links as it comes, and speaks for the service while that is silent."""

import logging
import math
import time
from collections.abc import Sequence

from lanerisk.bridge.links import Link
from lanerisk.outputs.subscriber import Received, follow, messages, stand_in

PERIOD_S = 0.04
_STEADY_S = 2.0
"""A link is called back once it has worked for this long, lest one that flaps fill the log."""

log = logging.getLogger(__name__)


def relay(address: str, links: Sequence[Link]) -> None:
    """Runs until it is interrupted. Its last word is `unavailable`, so that no warning stays on."""
    failed_s: dict[Link, float] = {}

    def send(received: Received) -> None:
        for link in links:
            try:
                link.send(received.risk, received.message)
            except OSError as error:
                if link not in failed_s:
                    log.error("Cannot send to %s: %s. The bridge keeps trying.", link.title, error)
                failed_s[link] = time.monotonic()
            else:
                if time.monotonic() - failed_s.get(link, math.inf) > _STEADY_S:
                    del failed_s[link]
                    log.info("Sending to %s again.", link.title)

    last = None
    try:
        for received in follow(messages(address, latest_only=True, reminder_s=PERIOD_S)):
            send(received)
            if not last or received.fault != last.fault:
                log.info(_NEWS[received.fault], address)
            last = received
    finally:
        if last:
            send(stand_in("bridge_stopped", last.risk, PERIOD_S))


_NEWS = {
    None: "Passing on the messages from %s.",
    "service_silent": "No messages from %s. Sending `unavailable`.",
    "foreign_message": "What %s sends is not lanerisk's message. Sending `unavailable`.",
}
