import sys
from typing import Annotated

from typer import Argument, Option

from lanerisk.address import DEFAULT_ADDRESS


def watch(
    address: Annotated[
        str, Argument(metavar="[ADDR]", help="Where the service publishes.")
    ] = DEFAULT_ADDRESS,
    json: Annotated[bool, Option("--json", help="Print every message as a line of JSON.")] = False,
) -> None:
    """Show the service's messages in the terminal."""
    from lanerisk.outputs.subscriber import messages
    from lanerisk.outputs.terminal import show

    received = messages(address, latest_only=not json)
    if not json:
        show(received, address)
    for message in filter(None, received):
        sys.stdout.buffer.write(message + b"\n")
        sys.stdout.flush()
