import contextlib
import itertools
import subprocess
import threading

import pytest
import zmq

from support import LANERISK, free_address

CALM = {
    "schema": 1,
    "status": "ok",
    "reasons": [],
    "p_departure": 0.12,
    "warning": "none",
    "warning_side": None,
    "warning_cause": None,
    "gaze": "road",
    "eyes_off_s": 0.0,
    "offset_m": 0.0,
    "heading_rad": 0.0,
    "speed_mps": 25.0,
    "lane_width_m": 3.6,
    "car_width_m": 1.8,
    "path": {"time_s": [2.5, 5.0], "p05_m": [-0.1, -0.2], "p50_m": [0.0, 0.0], "p95_m": [0.1, 0.2]},
}


class ScriptedService(threading.Thread):
    """Repeats `message` at 25 Hz: a dict as JSON, bytes as they are, and None as silence."""

    def __init__(self):
        super().__init__(daemon=True)
        self.address, self.stopping, self.message = free_address(), threading.Event(), CALM

    def say(self, **changes):
        self.message = CALM | changes

    def run(self):
        with zmq.Context() as context, context.socket(zmq.PUB) as socket:
            socket.linger = 0
            socket.bind(self.address)
            for seq in itertools.count():
                if self.stopping.wait(0.04):
                    return
                match self.message:
                    case bytes(raw):
                        socket.send(raw)
                    case dict(fields):
                        socket.send_json(fields | {"seq": seq})


@pytest.fixture(scope="module")
def service():
    scripted = ScriptedService()
    scripted.start()
    yield scripted
    scripted.stopping.set()
    scripted.join()


@pytest.fixture(scope="session")
def running_display():
    @contextlib.contextmanager
    def run(address, *options, listen="127.0.0.1:0"):
        command = [LANERISK, "hmi", address, "--listen", listen, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                process.url = process.stdout.readline().strip()
                yield process
            finally:
                process.kill()

    return run


@pytest.fixture(scope="module")
def display(running_display, service):
    with running_display(service.address) as process:
        yield process
