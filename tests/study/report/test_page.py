import re

from browser import UNREADABLE_TEXT, chromium, watched_page
from lanerisk.playback.discovery import DriveFiles
from lanerisk.study.report.page import report_page
from stories import MARKUP, shipped, write_table
from support import DATA, lanerisk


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
        assert re.search(rf"1:30 {re.escape(MARKUP)} 39.9 s .* 0 0 – –", text("#periods"))
        assert page.locator("img, script").count() == 0
        assert re.search(
            r"0:24 Left the lane, to the left .* Up to 0.2\d m .* console, in a glance", text("#moment-1")
        )
        assert re.search(r"0:2\d alert .* left the lane \d\.\d s before", text("#warnings"))
        assert re.search(r"Glances away 1 Longer than 2 s 1 Mean (4.9|5.0|5.1) s", text("#glances"))
        assert re.search(r"unavailable (9|10)\.\d s .* lane markings not seen", text("#status"))
        over, lane = (page.locator(f"#moment-1 .{layer}").bounding_box() for layer in ("over", "lane"))
        assert over["y"] < lane["y"]  # left is up

        for link, section in ("#moment-1 h3 a", 1), (".tabs a:last-child", 2), ("#warnings a", 1):
            page.click(link)
            assert page.locator(".section:visible").get_attribute("id") == f"section-{section}"
        place, departure = (
            page.locator(f"#section-1 {part}").bounding_box() for part in (":target", ".departure")
        )
        assert 0 < place["y"] < 800
        assert departure["x"] - 50 < place["x"] < departure["x"]

        for width, scheme in (320, "light"), (390, "dark"), (768, "light"), (1000, "dark"), (1920, "light"):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(UNREADABLE_TEXT, 12) == []
        page.set_viewport_size({"width": 688, "height": 1000})  # A4, less the margins
        page.emulate_media(media="print", color_scheme="dark")
        assert page.locator(".section:visible").count() == 2
        assert page.evaluate(UNREADABLE_TEXT, 11) == []


def test_a_drive_without_a_forecast_does_not_look_calm(tmp_path):
    text = text_of(write_table(tmp_path / "town.csv", 10, speed_mps=8))
    assert "its risk is not known" in text
    assert "Highest risk – " in text
    assert "low speed" in text


def test_a_drive_without_a_lane_camera_could_not_warn(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,speed_mps\n" + "".join(f"{n / 10},25\n" for n in range(30)))
    assert "Lane departures – not known Warnings – could not warn" in text_of(tmp_path / "a.csv")


def test_gaps_show_their_length_and_events_after_them_keep_their_place(tmp_path):
    text = text_of(write_table(tmp_path / "gaps.csv", 40, lambda t: t + 4 * (t >= 2) + 300 * (t >= 5)))
    assert "0:01 (4.1 s gap), 0:09 (5 min 0 s gap)" in text
    assert re.search(r"0:2[89] Left the lane.* At 328.0\d s on the recording", text)


def test_events_are_found_after_a_time_in_which_only_the_steering_was_sent(tmp_path):
    header, *rows = write_table(tmp_path / "a.csv", 40).read_text().splitlines()
    rows[10:140] = (f"{step / 10},,,,," for step in range(10, 140))
    (tmp_path / "a.csv").write_text("\n".join([f"{header},steering_rad", *(f"{row},0" for row in rows)]))
    assert "Lane departures 1 " in text_of(tmp_path / "a.csv")


def test_a_clock_that_is_set_back_is_noted_and_time_runs_on(tmp_path):
    text = text_of(
        write_table(tmp_path / "reset.csv", 40, lambda time_s: time_s + (1.7e9 if time_s < 10 else 0))
    )
    assert "2023-11-14 22:13 UTC" in text
    assert "0:09 (clock set back 19,675 days)" in text
    assert re.search(r"0:2[34] Left the lane", text)
    assert re.search(r"0:2\d alert", text)


def test_damage_to_the_recording_is_on_the_page_without_the_users_folders():
    text = text_of(DATA / "messy" / "cut-line.log")
    assert re.search(r" cut-line.log.* cut", text)
    assert "messy" not in text


def test_a_recording_is_never_overwritten(tmp_path):
    first, second = (write_table(tmp_path / name, 1) for name in ("a.csv", "b.csv"))
    assert "would be lost" in lanerisk("report", first, "--out", second, status=1).stderr
    assert second.read_text() == first.read_text()
