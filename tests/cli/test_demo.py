import os
import re
import sys
import urllib.error
import urllib.request

import pytest

from support import free_address, lanerisk


@pytest.mark.parametrize("screen", [":0", ""], ids=["screen", "headless"])
def test_it_ends_by_itself_and_opens_the_display_only_on_a_screen(tmp_path, screen):
    browser, fetched = tmp_path / "browser", tmp_path / "fetched.html"
    fetch = f"import sys, urllib.request; urllib.request.urlretrieve(sys.argv[1], {str(fetched)!r})"
    browser.write_text(f"#!{sys.executable}\n{fetch}\n")
    browser.chmod(0o700)
    environment = os.environ | {"DISPLAY": screen, "WAYLAND_DISPLAY": "", "BROWSER": str(browser)}

    done = lanerisk("demo", "--seconds", 2, "--publish", free_address(), env=environment)

    assert re.search(r"\d%.* eyes: road", done.stdout)
    assert fetched.exists() == bool(screen)
    if screen:
        assert "<title>lanerisk</title>" in fetched.read_text()
        with pytest.raises(urllib.error.URLError, match="refused"):
            urllib.request.urlopen(re.search(r"http://\S+", done.stderr)[0])
