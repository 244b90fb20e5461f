"""A serial CAN adapter on a pty, which plays a candump log: slcan_adapter.py LOG DEVICE [FILLER_PER_S]

It starts when the device is opened, on the next whole cycle, and prints that Unix time. Then it prints
whatever it is sent. SIGUSR1 makes it send garbage, and SIGUSR2 frames again. Killing it unplugs it.
"""

import heapq
import math
import os
import pty
import random
import signal
import sys
import time
import tty
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CYCLE_S = 0.04
USB_PACKET_S = 0.001


def drive(log: Path) -> Iterator[tuple[float, bytes]]:
    with log.open() as lines:
        for line in lines:
            stamp, _, frame = line.split()
            name, data = frame.split("#")
            yield float(stamp.strip("()")), f"t{name}{len(data) // 2}{data}\r".encode()


def filler(per_s: float, until_s: float) -> Iterator[tuple[float, bytes]]:
    """Frames that no profile reads."""
    for number in range(round(per_s * until_s)):
        yield number / per_s, b"t%03X8%016X\r" % (0x500 + number % 100, number)


def play(port: int, frames: Iterator[tuple[float, bytes]]) -> None:
    is_garbled = False

    def switch(number: int, _: object) -> None:
        nonlocal is_garbled
        is_garbled = number == signal.SIGUSR1

    signal.signal(signal.SIGUSR1, switch)
    signal.signal(signal.SIGUSR2, switch)
    commands = os.read(port, 1000)
    os.set_blocking(port, False)
    start_s = math.ceil(time.time() / CYCLE_S + 1) * CYCLE_S
    print(f"{start_s:.2f}", flush=True)
    packet, packet_s = b"", 0.0
    for time_s, frame in frames:
        if time_s > packet_s + USB_PACKET_S:
            time.sleep(max(0, start_s + packet_s + USB_PACKET_S - time.time()))
            with suppress(BlockingIOError):  # an adapter loses what is not read in time
                os.write(port, random.randbytes(len(packet)) if is_garbled else packet)
            with suppress(BlockingIOError):
                commands += os.read(port, 1000)
            if commands:
                os.write(1, commands.replace(b"\r", b"\n"))
            packet, packet_s, commands = b"", time_s, b""
        packet += frame


def main(log: str, device: str, filler_per_s: str = "0") -> None:
    port, other_end = pty.openpty()
    tty.setraw(other_end)
    Path(device).unlink(missing_ok=True)
    Path(device).symlink_to(os.ttyname(other_end))
    with Path(log).open("rb") as file:
        file.seek(-100, os.SEEK_END)
        end_s = float(file.read().rpartition(b"(")[2].partition(b")")[0])
    play(port, heapq.merge(drive(Path(log)), filler(float(filler_per_s), end_s)))


if __name__ == "__main__":
    main(*sys.argv[1:])
