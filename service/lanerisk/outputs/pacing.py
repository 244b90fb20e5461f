"""Publishes a replay's Risks at the pace of the drive."""

import time
from collections.abc import Iterable, Iterator

from lanerisk.model.dynamics import STEP_S
from lanerisk.monitor.risk import Risk
from lanerisk.outputs.publisher import Publisher

JOINING_S = 0.3
"""A waiting subscriber takes up to this long to find a new publisher."""


def publish_paced(batches: Iterable[list[Risk]], address: str, speed: float) -> Iterator[list[Risk]]:
    """Passes the batches on. A gap in the recording is not waited out."""
    with Publisher(address) as publisher:
        due_s = time.monotonic() + JOINING_S
        for risks in batches:
            due_s = max(due_s, time.monotonic())
            for risk in risks:
                time.sleep(max(due_s - time.monotonic(), 0))
                publisher.publish(risk)
                due_s += STEP_S / speed
            yield risks
        time.sleep(STEP_S)  # closing drops what has not left yet
