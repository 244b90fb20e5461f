import gc
import signal
import sys
import threading

from lanerisk.cli.options import SERVICE, with_config
from lanerisk.config import Config

INPUTS = "interface", "channel", "bitrate", "samples", "clock"
OUTPUTS = "publish", "record", "label", "record_every_frame", "state", "health"


@with_config(*INPUTS, *OUTPUTS, *SERVICE)
def run(config: Config) -> None:
    """Run the service on live buses. It only listens."""
    from lanerisk.live.logs import service_logs
    from lanerisk.live.loop import serve
    from lanerisk.setup import Setup

    stopping = threading.Event()

    def on_ready() -> None:
        # Until now these signals end the process at once, even while it compiles.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stopping.set())
        gc.freeze()  # going through numba's objects would take several cycles
        sys.setswitchinterval(0.001)  # how long another thread can keep a cycle waiting

    with service_logs():
        serve(Setup(config), stopping, on_ready=on_ready)
