import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from typing import Annotated

from msgspec.structs import replace
from typer import Option

from lanerisk.address import DEFAULT_ADDRESS
from lanerisk.cli.options import ROLLOUT, with_config
from lanerisk.config import Config

CHANNEL = "demo"
DURATION_S = 30

log = logging.getLogger(__name__)


@with_config(*ROLLOUT, "publish")
def demo(
    config: Config,
    seconds: Annotated[
        float, Option(min=1, max=DURATION_S, help="How much of the drive to play.")
    ] = DURATION_S,
    display: Annotated[
        bool | None, Option(help="Open the display in a browser.  [default: where there is a screen]")
    ] = None,
) -> None:
    """Play a simulated distracted drive through a virtual bus, the service and the display."""
    from lanerisk.live.loop import serve
    from lanerisk.outputs.subscriber import messages
    from lanerisk.outputs.terminal import show
    from lanerisk.setup import Setup
    from lanerisk.study.simulation.player import play
    from lanerisk.study.simulation.reference_bus import as_frames
    from lanerisk.study.simulation.showcase import showcase

    address = config.publish or DEFAULT_ADDRESS
    kept = {name: getattr(config, name) for name in (*ROLLOUT, "warning")}  # but no real car's buses or state
    setup = Setup(replace(Config(interface="virtual", channel=(CHANNEL,), publish=address), **kept))
    log.info("A mirror check, then two long glances at a phone.")
    drive = as_frames(showcase(setup.model, setup.policy, config.seed, DURATION_S))
    frames = list(takewhile(lambda frame: frame[0] <= seconds, drive))
    setup.new_monitor(paths=True).warm_up()

    ready, stopping = threading.Event(), threading.Event()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the display is ended too
    with ThreadPoolExecutor() as threads, ExitStack() as running:
        running.callback(stopping.set)  # after the display has ended, which would show a loss of signal
        service = threads.submit(serve, setup, stopping, on_ready=ready.set)
        service.add_done_callback(lambda _: ready.set())
        ready.wait()
        if not service.done() and (_has_screen() if display is None else display):
            log.info("The display is at %s", running.enter_context(_display(address)))
        player = threads.submit(play, frames, CHANNEL, stopping)
        feed = messages(address, latest_only=True)
        show(takewhile(lambda _: not (service.done() or player.done()), feed), address)
    service.result()
    player.result()
    log.info("The demo has finished.")


def _has_screen() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


@contextmanager
def _display(address: str) -> Iterator[str]:
    """Yields its URL. The browser's chatter is kept out of the terminal view."""
    command = [sys.executable, sys.argv[0], "hmi", address, "--listen", "0", "--open", "--demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
