import asyncio
import json
import socket
import subprocess
import sys

import aiohttp
import pytest
from yarl import URL

from support import lanerisk


def statuses(url, headers):
    """Of the page, a script, and the WebSocket."""

    async def ask():
        async with aiohttp.ClientSession(url, headers=headers) as client:
            found = [(await client.get(path)).status for path in ("/", "/main.js")]
            try:
                async with client.ws_connect("/messages"):
                    return [*found, 101]
            except aiohttp.WSServerHandshakeError as error:
                return [*found, error.status]

    return asyncio.run(ask())


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_its_own_origin_is_served(display, name):
    host = f"{name}:{URL(display.url).port}"
    assert statuses(display.url, {"Host": host, "Origin": f"http://{host}"}) == [200, 200, 101]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "site.example"},
        {"Host": "site.example:8557", "Origin": "http://site.example:8557"},
        {"Host": "localhost.site.example"},
        {"Host": "[:"},
    ],
    ids=str,
)
def test_other_origins_and_hosts_are_refused(display, headers):
    assert statuses(display.url, headers) == [403, 403, 403]


def test_a_page_that_stalls_gets_the_present_and_no_backlog(display):
    async def stall():
        async with aiohttp.ClientSession(display.url) as client, client.ws_connect("/messages") as link:

            async def next_seq():
                await link.send_str("next")
                text = await link.receive_str()
                return json.loads(text)["seq"] if text else await next_seq()

            assert await link.receive_json() == {"silent": False}
            before = await next_seq()
            await asyncio.sleep(0.5)
            return await next_seq() - before

    assert asyncio.run(stall()) > 2


def test_a_bare_port_is_on_loopback_and_sigterm_ends_it_with_a_page_attached(running_display, service):
    async def terminate(process):
        async with aiohttp.ClientSession(process.url) as client, client.ws_connect("/messages") as link:
            await link.receive_json()
            process.terminate()
            return process.wait(timeout=9)  # under aiohttp's own time-outs, which a deaf page would run into

    with running_display(service.address, listen="0") as process:
        assert URL(process.url).host == "127.0.0.1"
        assert asyncio.run(terminate(process)) == 0


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in lanerisk("hmi", "ipc://@unused", "--listen", port, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "remedy"), [(["5557"], "like tcp://"), (["--listen", "localhost"], "like 127.0.0.1:8557")]
)
def test_a_bad_address_gets_a_remedy(arguments, remedy):
    assert remedy in lanerisk("hmi", *arguments, status=1).stderr


def test_it_loads_nothing_of_the_model_or_the_monitor():
    script = "import sys, lanerisk.cli.hmi, lanerisk.hmi.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "lanerisk.hmi.server" in loaded
    assert not [name for name in loaded if name.startswith(("lanerisk.jit", "lanerisk.monitor"))]
