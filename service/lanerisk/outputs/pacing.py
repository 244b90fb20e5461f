"""Publishes a replay's Risks at the pace of the drive."""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from lanerisk.driver.dynamics import STEP_S
from lanerisk.message import Risk
from lanerisk.outputs.publisher import Publisher

JOINING_S = 0.3
"""A waiting subscriber takes up to this long to find a new publisher."""
LONGEST_SILENCE_S = 0.08
"""Subscribers take a silence for a dead service, so in slow motion each message is repeated."""


def publish_paced(batches: Iterable[list[Risk]], address: str, speed: float) -> Iterator[list[Risk]]:
    """Passes the batches on, and plays each while the next is computed. A gap is not waited out."""
    copies = math.ceil(STEP_S / speed / LONGEST_SILENCE_S)
    stopping = threading.Event()

    def play(risks: list[Risk], due_s: float) -> float:
        due_s = max(due_s, time.monotonic())
        for risk in (risk for risk in risks for _ in range(copies)):
            if stopping.wait(due_s - time.monotonic()):
                break
            publisher.publish(risk)
            due_s += STEP_S / speed / copies
        return due_s

    with Publisher(address) as publisher, ThreadPoolExecutor(1) as player:
        try:
            playing = player.submit(play, [], time.monotonic() + JOINING_S)
            for risks in batches:
                playing = player.submit(play, risks, playing.result())
                yield risks
            playing.result()
            time.sleep(STEP_S)  # closing drops what has not left yet
        finally:
            stopping.set()
