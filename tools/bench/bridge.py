"""The bridge as it is run: a process of its own, from a publisher to slcan on a pty and to loopback UDP."""

import os
import pty
import select
import socket
import subprocess
import time
import tty
from collections.abc import Iterator

import numpy as np

from bench.figure import Figure
from bench.live import LANERISK
from lanerisk.message import Path, Risk
from lanerisk.outputs.publisher import Publisher

MESSAGES, SILENCES, PERIOD_S = 1000, 10, 0.04
_BAND = [0.1234] * 11


def figures() -> Iterator[Figure]:
    far, near = pty.openpty()
    tty.setraw(near)
    yield from _measure("frame", far, "--interface", "slcan", "--channel", os.ttyname(near))
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        yield from _measure("datagram", receiver.fileno(), "--udp", f"127.0.0.1:{receiver.getsockname()[1]}")


def _measure(name: str, descriptor: int, *options: str) -> Iterator[Figure]:
    risk = Risk(seq=0, time_s=0, status="ok", reasons=(), p_departure=0.5, car_width_m=1.8)
    risk.p_by_second, risk.path = _BAND[:5], Path(_BAND, _BAND, _BAND, _BAND)

    def wait_for(is_known: bool) -> float:
        mark = (b"t6B088813", b'"p_departure":0.5') if is_known else (b"t6B08FFFF", b'"p_departure":null')
        while select.select([descriptor], [], [], 60)[0]:
            received, now_s = os.read(descriptor, 65_536), time.perf_counter()
            if any(one in received for one in mark):
                return now_s
        raise RuntimeError("The bridge sends nothing.")

    def delay_ms(is_known: bool) -> float:
        time.sleep(PERIOD_S / 2 + PERIOD_S / 2 * is_known)
        sent_s = time.perf_counter()
        service.publish(risk)
        arrived_s = wait_for(True)
        return 1000 * ((arrived_s if is_known else wait_for(False)) - sent_s)

    with Publisher("tcp://127.0.0.1:*") as service:
        bridge = subprocess.Popen([LANERISK, "bridge", service.address, *options], stderr=subprocess.DEVNULL)
        try:
            wait_for(False)
            time.sleep(1)  # for it to join
            delay_ms(True)
            delays_ms = [delay_ms(True) for _ in range(MESSAGES)]
            silence_ms = max(delay_ms(False) for _ in range(SILENCES))
        finally:
            bridge.terminate()
            bridge.wait()
    median_ms, p99_ms = np.percentile(delays_ms, [50, 99]).tolist()
    yield Figure(f"From a message to its {name}, median", f"{median_ms:.2f} ms")
    yield Figure("The same, p99", f"{p99_ms:.2f} ms", target="under 2 ms", met=p99_ms < 2)
    title = f"From the last message to `unavailable`, longest of {SILENCES}"
    yield Figure(title, f"{silence_ms:.0f} ms", target="under 300 ms", met=silence_ms < 300)
