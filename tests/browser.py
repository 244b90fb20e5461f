"""Debian's Chromium, for the tests of the display and the report."""

import contextlib
import shutil

import pytest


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
