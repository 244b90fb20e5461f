import os
import re
import socket
import sys
import urllib.error
import urllib.request

import pytest

from support import free_address, lanerisk


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    """Where a stand-in for the browser saves the page."""
    browser, fetched = tmp_path / "browser", tmp_path / "fetched.html"
    fetch = f"import sys, urllib.request; urllib.request.urlretrieve(sys.argv[1], {str(fetched)!r})"
    browser.write_text(f"#!{sys.executable}\n{fetch}\n")
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    return fetched


def test_an_address_in_use_opens_no_browser(fetched):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        said = lanerisk("demo", "--display", "--publish", address, status=1).stderr
    assert "already running" in said
    assert "The display is at" not in said
    assert not fetched.exists()


@pytest.mark.parametrize("screen", [":0", ""], ids=["screen", "headless"])
def test_it_ends_by_itself_and_opens_the_display_only_on_a_screen(fetched, screen):
    environment = os.environ | {"DISPLAY": screen, "WAYLAND_DISPLAY": ""}

    done = lanerisk("demo", "--seconds", 2, "--publish", free_address(), env=environment)

    assert re.search(r"\d%.* eyes: road", done.stdout)
    assert "unavailable" not in done.stdout.splitlines()[-1]
    assert fetched.exists() == bool(screen)
    if screen:
        assert "<title>lanerisk</title>" in fetched.read_text()
        with pytest.raises(urllib.error.URLError, match="refused"):
            urllib.request.urlopen(re.search(r"http://\S+", done.stderr)[0])
