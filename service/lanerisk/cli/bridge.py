import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.address import DEFAULT_ADDRESS


def _number(text: str) -> int:
    return int(text, 0)


def bridge(
    address: Annotated[
        str | None,
        Argument(metavar="[ADDR]", help=f"Where the service publishes.  [default: {DEFAULT_ADDRESS}]"),
    ] = None,
    udp: Annotated[
        list[str] | None, Option(metavar="HOST:PORT", help="Send each message's JSON here; can be repeated.")
    ] = None,
    interface: Annotated[
        str | None, Option(metavar="NAME", help="Send frames through this python-can interface.")
    ] = None,
    channel: Annotated[
        str | None, Option(metavar="NAME", help="Its channel: the prototype's bus, never the car's.")
    ] = None,
    bitrate: Annotated[
        int | None, Option(metavar="BITS", help="The bus's bit rate, where the interface sets it.")
    ] = None,
    can_id: Annotated[
        int | None, Option(metavar="ID", parser=_number, help="The frame's 11-bit ID.  [default: 0x6B0]")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file that holds any of these options.")
    ] = None,
    wait: Annotated[bool, Option("--wait", help="Wait for a bus that is not there yet.")] = False,
    show_dbc: Annotated[bool, Option("--show-dbc", help="Print the DBC of the frame, and end.")] = False,
) -> None:
    """Pass the messages on to a prototype, as CAN frames or UDP."""
    from lanerisk.bridge.config import load_bridge_config
    from lanerisk.bridge.frame import dbc_text
    from lanerisk.bridge.links import CanLink, Link, UdpLink
    from lanerisk.bridge.relay import relay

    options = {
        "address": address,
        "udp": udp or None,
        "interface": interface,
        "channel": channel,
        "bitrate": bitrate,
        "can_id": can_id,
    }
    settings = load_bridge_config(config, {name: one for name, one in options.items() if one is not None})
    if show_dbc:
        print(dbc_text(settings.can_id), end="")
        return
    settings.require_a_link()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        links: list[Link] = [stack.enter_context(closing(UdpLink(one))) for one in settings.receivers]
        if settings.bus:
            links.insert(0, stack.enter_context(closing(CanLink(settings.bus, settings.can_id, wait=wait))))
        relay(settings.address, links)
