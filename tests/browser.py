"""Debian's Chromium and Firefox, for the tests of the pages."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import aiohttp
import pytest

UNREADABLE_TEXT = Path(__file__).with_name("unreadable_text.js").read_text()
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "media.gmp-manager.updateEnabled": False,
}


@contextlib.contextmanager
def chromium():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("needs Chromium on the PATH (apt install chromium)")
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright (the dev extra)")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        # As in a user's browser, sound waits for a first touch.
        yield driver.chromium.launch(
            executable_path=path, args=["--autoplay-policy=document-user-activation-required"]
        )


@contextlib.contextmanager
def watched_page(browser, own_url, width=800, height=480):
    """Fails if the page throws, or asks for anything that is not its own."""
    faults = []
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(own_url) or faults.append(request.url))
        yield page
    assert not faults


class FirefoxTab:
    """Driven by WebDriver BiDi, since Playwright needs its own build of Firefox."""

    def __init__(self, link):
        self._link, self._ids, self._context, self.errors = link, itertools.count(), None, []

    async def start(self):
        await self._send("session.new", capabilities={})
        self._context = (await self._send("browsingContext.getTree"))["contexts"][0]["context"]
        await self._send("session.subscribe", events=["log.entryAdded"])

    async def goto(self, url):
        await self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    async def resize(self, width, height):
        viewport = {"width": width, "height": height}
        await self._send("browsingContext.setViewport", context=self._context, viewport=viewport)

    async def evaluate(self, function, argument=None):
        expression = f"Promise.resolve(({function})({json.dumps(argument)})).then(JSON.stringify)"
        target = {"context": self._context}
        done = await self._send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    async def _send(self, method, **params):
        await self._link.send_json({"id": next(self._ids), "method": method, "params": params})
        while (answer := await self._link.receive_json(timeout=120))["type"] == "event":
            if answer["params"]["level"] == "error":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]


@contextlib.asynccontextmanager
async def firefox(profile):
    """Fails if a page throws."""
    path = shutil.which("firefox-esr")
    if path is None:
        pytest.skip("needs Firefox on the PATH (apt install firefox-esr)")
    preferences = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in FIREFOX_OFFLINE.items())
    (profile / "user.js").write_text("".join(preferences))
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # or it ignores the settings' server
    with subprocess.Popen(
        [*command, "about:blank"], env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            async with aiohttp.ClientSession() as client, client.ws_connect(f"{url}/session") as link:
                tab = FirefoxTab(link)
                await tab.start()
                yield tab
        finally:
            process.terminate()
    assert not tab.errors
