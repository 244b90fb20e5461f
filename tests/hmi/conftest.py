import contextlib
import itertools
import subprocess
import threading

import pytest
import zmq

from display_states import CALM
from support import LANERISK, free_address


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
