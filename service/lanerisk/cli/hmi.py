import threading
import webbrowser
from typing import Annotated

from typer import Argument, Option

from lanerisk.address import DEFAULT_ADDRESS


def hmi(
    address: Annotated[
        str, Argument(metavar="[ADDR]", help="Where the service publishes.")
    ] = DEFAULT_ADDRESS,
    listen: Annotated[str, Option(metavar="HOST:PORT", help="Where to serve the page.")] = "127.0.0.1:8557",
    silent: Annotated[
        bool, Option("--silent", help="For baseline drives: no warning, risk or sound.")
    ] = False,
    open_browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    is_demo: Annotated[bool, Option("--demo", hidden=True)] = False,
) -> None:
    """Show the warning display, in a browser."""
    from lanerisk.hmi.server import serve

    def announce(url: str) -> None:
        print(url, flush=True)
        if open_browser:  # some browsers keep their caller waiting until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serve(address, listen, silent=silent, is_demo=is_demo, on_ready=announce)
