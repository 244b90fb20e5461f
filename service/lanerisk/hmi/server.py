"""Serves the display's page until it is told to stop."""

import asyncio
import contextlib
import signal
from collections.abc import Callable, Iterator

from aiohttp import web
from yarl import URL

from lanerisk.errors import InputError
from lanerisk.hmi import PAGE
from lanerisk.hmi.guard import own_origin_only
from lanerisk.hmi.relay import Relay
from lanerisk.outputs.subscriber import messages

LOOPBACK = "127.0.0.1"
SHUTDOWN_S = 0.05
"""Pages never hang up by themselves, and have nothing to finish."""


def serve(address: str, listen: str, *, silent: bool, is_demo: bool, on_ready: Callable[[str], None]) -> None:
    """Calls `on_ready` with the page's URL, and returns on SIGTERM or SIGINT.

    The pages then show a loss of signal, unless it was a demo that ended.
    """
    host, port = _host_and_port(listen)
    feed = messages(address, latest_only=True)
    next(feed)  # a bad address fails here, before a browser is opened
    with contextlib.suppress(asyncio.CancelledError):
        asyncio.run(_serve(feed, Relay(silent), host, port, is_demo, on_ready))


def _host_and_port(listen: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        place = listen.strip().removeprefix("http://").removesuffix("/")
        host, _, port = place.rpartition(":")
        url = URL(f"http://{host or LOOPBACK}:{port}")
        if url.host and url.explicit_port is not None:
            return url.host, url.explicit_port
    raise InputError(f"--listen {listen} is not a host and a port. Write it like {LOOPBACK}:8557.")


async def _serve(
    feed: Iterator[bytes | None],
    relay: Relay,
    host: str,
    port: int,
    is_demo: bool,
    on_ready: Callable[[str], None],
) -> None:
    following = asyncio.create_task(relay.follow(feed))
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, following.cancel)

    app = web.Application(middlewares=[own_origin_only(host)])
    app.router.add_get("/", _index)
    app.router.add_get("/messages", relay.serve_page)
    app.router.add_static("/", PAGE)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_S)
    await runner.setup()
    try:
        on_ready(await _listen(runner, host, port))
        await following
    finally:
        if is_demo:
            await relay.finish_demo()
        await runner.cleanup()


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(PAGE / "index.html")


async def _listen(runner: web.AppRunner, host: str, port: int) -> str:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise InputError(
            f"Cannot serve the display on {host}, port {port}: {error.strerror}. "
            "Stop the display that is running there, or give another --listen."
        ) from error
    bound_host, bound_port, *_ = runner.addresses[0]
    reachable = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(bound_host, bound_host)
    return str(URL.build(scheme="http", host=reachable, port=bound_port, path="/"))
