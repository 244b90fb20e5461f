"""The real service, a serial adapter and a subscriber, each in a process or thread of its own."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import msgspec
import zmq

from lanerisk.playback.player import RecordedDrive
from support import KNOWN_MODEL, LANERISK, ROOT, free_address

PATIENCE_S = 120
"""Enough to compile on a busy machine."""
MESSAGES_PER_S = 25


def eventually(look):
    give_up_s = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < give_up_s, "It never happened."
        time.sleep(0.01)
    return found


def replayed(folder):
    risks = [risk for batch in RecordedDrive(folder).risks(paths=True) for risk in batch]
    return json.loads(msgspec.json.encode(risks))


class Adapter:
    def __init__(self, log, device):
        self.log, self.device, self.process = log, device, None

    def plug_in(self, filler_per_s=0):
        script = ROOT / "tools/bench/slcan_adapter.py"
        command = [sys.executable, "-I", script, self.log, self.device, str(filler_per_s)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        eventually(self.device.exists)

    def unplug(self):
        """Returns the lines that it printed."""
        process, self.process = self.process, None
        if process:
            self.device.unlink()  # first, since the pty's name may go to another process
            process.kill()
            return process.communicate()[0].split()


class Service:
    def __init__(self, folder, *options, environment=None):
        self.folder, self.address, self.messages, self.said = folder, free_address(), [], []
        self.options = [*map(str, ["--model", KNOWN_MODEL, "--publish", self.address, *options])]
        self.process = subprocess.Popen(
            [LANERISK, "run", "--health", folder / "health.json", *self.options],
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | (environment or {}),
        )
        self._threads = [threading.Thread(target=self._subscribe), threading.Thread(target=self._listen)]
        for thread in self._threads:
            thread.start()

    def _subscribe(self):
        with zmq.Context() as context, context.socket(zmq.SUB) as socket:
            socket.linger, socket.reconnect_ivl = 0, 10
            socket.subscribe(b"")
            socket.connect(self.address)
            while (has_message := socket.poll(50)) or self.process.poll() is None:
                if has_message:
                    self.messages.append(json.loads(socket.recv()))

    def _listen(self):
        with self.process.stderr as lines:
            self.said.extend(lines)

    def next(self, count):
        """So many messages, all of cycles that have not yet begun."""
        now_s = time.time()
        first = len(self.messages)

        def look():
            assert self.process.poll() is None, self.said
            fresh = [message for message in self.messages[first:] if message["time_s"] > now_s]
            return len(fresh) >= count and fresh[:count]

        return eventually(look)

    def until(self, **fields):
        """The messages from now on, up to the first that has these fields."""
        self.next(1)
        first = len(self.messages) - 1

        def look():
            assert self.process.poll() is None, self.said
            fresh = self.messages[first:]
            return next(
                (fresh[:end] for end, one in enumerate(fresh, 1) if fields.items() <= one.items()), None
            )

        return eventually(look)

    def health(self):
        """As of a cycle after now."""
        now_s, path = time.time(), self.folder / "health.json"
        eventually(lambda: path.exists() and json.loads(path.read_text())["time_s"] > now_s)
        return json.loads(path.read_text())

    def has_said(self, words):
        return eventually(lambda: [line for line in self.said if words in line])

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE_S)
        for thread in self._threads:
            thread.join()
        assert "Traceback" not in "".join(self.said)
        return status


class Rig:
    def __init__(self, folder, log):
        self.folder, self.adapter, self._services = folder, Adapter(log, folder / "ttyCAN"), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.adapter.unplug()
        for service in self._services:
            service.stop(signal.SIGKILL)

    def start(self, *options, **settings):
        bus = "--interface", "slcan", "--channel", self.adapter.device, "--bitrate", 500_000
        self._services.append(Service(self.folder, *bus, *options, **settings))
        return self._services[-1]
