import functools
import re

import pytest

from browser import chromium, watched_page
from lanerisk.config import Config
from lanerisk.playback.discovery import DriveFiles
from lanerisk.setup import Setup
from lanerisk.study.report.page import report_page
from support import DATA, SHARED, lanerisk, needs_shared

MARKUP = "<img src=x onerror=alert(1)>"


def write_table(path, seconds=130, times_s=None, speed_mps=25):
    """From 20 s, a 5 s glance and a drift over the left marking. From 60 to 70 s, no markings."""
    rows = ["time_s,speed_mps,left_line_m,right_line_m,gaze,marker"]
    for step in range(seconds * 10):
        time_s = step / 10
        offset_m = max(0, 1.2 - 0.3 * abs(time_s - 25))
        lines = "," if 60 <= time_s < 70 else f"{1.8 - offset_m:.3f},{-1.8 - offset_m:.3f}"
        gaze, marker = "console" if 20 <= time_s < 25 else "road", MARKUP if step == 900 else ""
        rows.append(f"{times_s(time_s) if times_s else time_s:.1f},{speed_mps},{lines},{gaze},{marker}")
    path.write_text("\n".join(rows) + "\n")
    return path


@functools.cache
def shipped():
    return Setup(Config())


def text_of(path):
    page = report_page(shipped(), DriveFiles(path.stem, (path,)))
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S).split())


def test_a_drive_as_a_reader_sees_it(tmp_path):
    table, out = write_table(tmp_path / f"{MARKUP}.csv"), tmp_path / "drive.html"
    with chromium() as browser, watched_page(browser, out.as_uri(), 1280, 800) as page:
        lanerisk("report", table, "--out", out)
        page.goto(out.as_uri())

        def text(selector):
            return " ".join(page.inner_text(selector).split())

        assert text("h1") == MARKUP
        assert f"1:30 {MARKUP}" in text("#periods")
        assert page.locator("img, script").count() == 0
        assert re.search(
            r"0:2\d .* to the left .*\(console\), at 90 km/h. Crossed a marking", text("#moment-1")
        )
        assert re.search(r"0:2\d alert .* left the lane", text("#warnings"))
        assert re.search(r"Glances away 1 Longer than 2 s 1 Mean (4.9|5.0|5.1) s", text("#glances"))
        assert re.search(r"unavailable (9|10)\.\d s .* lane markings not seen", text("#status"))
        over, lane = (page.locator(f"#moment-1 .{layer}").bounding_box() for layer in ("over", "lane"))
        assert over["y"] < lane["y"]  # left is up
        page.click("summary:text('2:00')")
        assert page.locator(".section:visible").count() == 1


def test_a_drive_without_a_forecast_does_not_look_calm(tmp_path):
    text = text_of(write_table(tmp_path / "town.csv", 10, speed_mps=8))
    assert "its risk is not known" in text
    assert "Highest risk – " in text
    assert "under 50 km/h" in text


def test_a_clock_that_is_set_back_is_noted_and_time_runs_on(tmp_path):
    text = text_of(
        write_table(tmp_path / "reset.csv", 40, lambda time_s: time_s + (1.7e9 if time_s < 10 else 0))
    )
    assert "2023-11-14 22:13 UTC" in text
    assert "clock steps in the recording: 1" in text
    assert re.search(r"0:2\d alert", text)


def test_damage_to_the_recording_is_on_the_page():
    assert re.search(r"cut-line.log.* cut", text_of(DATA / "messy" / "cut-line.log"))


def test_a_recording_is_never_overwritten(tmp_path):
    first, second = (write_table(tmp_path / name, 1) for name in ("a.csv", "b.csv"))
    assert "would be lost" in lanerisk("report", first, "--out", second, status=1).stderr
    assert second.read_text() == first.read_text()


@needs_shared
@pytest.mark.parametrize(("clip", "side"), [(8540, "left"), (8758, "right")])
def test_a_real_road_departure_is_among_the_moments(clip, side):
    text = text_of(SHARED / "100car" / "logs" / f"{clip}.log.gz")
    assert re.search(rf"0:(2[6-9]|3[01]) · \S+ to the {side} [^·]* Crossed a marking", text)
