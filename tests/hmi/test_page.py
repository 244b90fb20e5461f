import re
import signal
import subprocess
import time

import pytest
import zmq
from yarl import URL

from browser import chromium, watched_page
from support import LANERISK, free_address

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright (the dev extra)").expect

NOTE_SOUNDS = """
window.sounds = [];
const { connect } = AudioNode.prototype, { start } = OscillatorNode.prototype;
let pan;
AudioNode.prototype.connect = function (to) {
  if (to instanceof AudioDestinationNode) pan = this.pan.value;
  return connect.call(this, to);
};
OscillatorNode.prototype.start = function () {
  sounds.push(this.frequency.value < 1000 ? "lost" : ["left", "centre", "right"][Math.sign(pan) + 1]);
  start.call(this);
};
"""
ALERT = {"warning": "alert", "warning_side": "left", "warning_cause": "distracted_drift"}
EYES_OFF = {"warning": "alert", "warning_cause": "eyes_off", "gaze": "console", "eyes_off_s": 3.6}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def blank(browser, service):
    service.say()
    with watched_page(browser, "http://127.0.0.1:") as page:
        page.add_init_script(NOTE_SOUNDS)
        yield page


@pytest.fixture
def page(blank, display):
    blank.goto(display.url)
    blank.click("header")
    shows(blank, "#chance", "12%")
    expect(blank.locator("#blocked")).to_be_hidden()
    return blank


def shows(page, selector, text):
    page.wait_for_function(
        "([selector, text]) => document.querySelector(selector).textContent.includes(text)",
        arg=[selector, text],
    )


def alerts(page):
    """A busy machine can add the tone of a lost service to any test."""
    return [sound for sound in page.evaluate("sounds") if sound != "lost"]


def edges(page, selector):
    return page.evaluate(
        """selector => new Promise(function look(done) {
            const { left, right } = document.querySelector(selector).getBoundingClientRect();
            document.body.dataset.seq ? done([left, right]) : setTimeout(look, 20, done);
        })""",
        selector,
    )


def test_the_car_and_its_fan_are_drawn_to_scale_with_left_on_the_left(page, service):
    path = {"time_s": [5.0], "p05_m": [0.5], "p50_m": [0.9], "p95_m": [1.35]}
    service.say(offset_m=0.9, path=path, p_departure=0.6)
    shows(page, "#chance", "60%")
    left, right = edges(page, ".marking.left")[0], edges(page, ".marking.right")[0]
    assert left < right
    assert edges(page, "#car") == pytest.approx([left, (left + right) / 2], abs=1)
    assert edges(page, "#swept")[0] == pytest.approx(left - (right - left) / 8, abs=1)


def test_each_warning_is_told_by_words_sign_and_place_and_only_alerts_sound(page, service):
    for warning, side, cause, headline, sign, heard in [
        ("caution", "left", "drift", "Drifting left", "caution", set()),
        ("caution", "right", "line_crossing", "Crossing right", "caution", set()),
        ("caution", None, "gaze_lost", "Eye tracker lost", "notice", set()),
        ("alert", "left", "distracted_drift", "Drifting left", "alert", {"left"}),
        ("alert", "right", "distracted_drift", "Drifting right", "alert", {"left", "right"}),
        ("alert", None, "eyes_off", "Look at the road", "alert", {"left", "right", "centre"}),
    ]:
        service.say(warning=warning, warning_side=side, warning_cause=cause)
        shows(page, "h1", headline)
        expect(page.locator("#sign")).to_have_attribute("href", f"#{sign}")
        expect(page.locator(".edge:visible")).to_have_class([f"edge {side}"] if side else [])
        assert set(alerts(page)) == heard
        assert page.locator("h1").evaluate("words => words.scrollWidth <= words.clientWidth")


def test_the_sound_repeats_until_the_eyes_return(page, service):
    service.say(**EYES_OFF)
    page.wait_for_function("() => sounds.filter(sound => sound === 'centre').length >= 2")
    shows(page, "#eyes", "Console3.6 s")
    service.say()
    shows(page, "h1", "Watching")
    heard = alerts(page)
    page.wait_for_timeout(1200)
    assert alerts(page) == heard


def test_what_is_not_known_is_never_a_number_and_text_stays_text(page, service):
    markup = "<img src=x>"
    unknown = dict.fromkeys(["p_departure", "offset_m", "lane_width_m", "path", "eyes_off_s"])
    service.say(status="unavailable", reasons=["no_markings", markup], gaze=markup, **unknown)
    shows(page, "header", f"Lane forecast unavailableLane markings not seen · {markup}")
    shows(page, "#chance", "–")
    expect(page.locator("#car")).to_be_hidden()
    service.say(warning="alert", warning_cause=markup)
    shows(page, "#detail", markup)
    assert page.locator("img").count() == 0
    for unreadable in b"\xff", b'{"schema": 2}', b'{"schema": 1, "warning": "none"}':
        service.message = unreadable
        shows(page, "h1", "Unreadable signal")
        assert not re.search(r"\d", page.inner_text("#risk"))
        service.say()
        shows(page, "#chance", "12%")


def test_silence_clears_every_value_sounds_once_and_heals(page, service):
    service.say(**EYES_OFF)
    shows(page, "h1", "Look at the road")
    service.message = None
    page.wait_for_timeout(600)
    shows(page, "h1", "No signal")
    assert not re.search(r"\d", "".join(page.locator("#risk, #eyes, #speed").all_inner_texts()))
    expect(page.locator("#car")).to_be_hidden()
    heard = page.evaluate("sounds")
    page.wait_for_timeout(2000)
    assert "lost" in heard
    assert page.evaluate("sounds") == heard
    service.say()
    shows(page, "#chance", "12%")
    assert page.get_attribute("#past-line", "d").count("M") >= 2


def test_a_message_that_waited_in_a_stalled_server_is_not_shown(page, service, display):
    display.send_signal(signal.SIGSTOP)
    try:
        service.say(**ALERT)
        shows(page, "h1", "No signal")
        service.message = None
        page.wait_for_timeout(200)
    finally:
        display.send_signal(signal.SIGCONT)
    page.wait_for_timeout(400)
    assert alerts(page) == []


def test_blocked_sound_is_shown_until_a_touch(blank, display, service):
    service.say(**ALERT)
    blank.goto(display.url)
    shows(blank, "h1", "Drifting left")
    expect(blank.locator("#blocked")).to_be_visible()
    assert alerts(blank) == []
    blank.click("#blocked")
    expect(blank.locator("#blocked")).to_be_hidden()
    blank.wait_for_function("() => sounds.includes('left')")


def test_a_parked_car_can_play_each_warning_on_each_side_until_it_moves(blank, display, service):
    service.say(speed_mps=0.0)
    blank.add_init_script("const wait = setTimeout; setTimeout = (f, ms) => wait(f, ms === 1500 ? 300 : ms)")
    blank.goto(display.url)
    blank.click("header")
    expect(blank.locator("#blocked")).to_be_hidden()
    blank.evaluate("""() => {
        const { dataset } = document.body;
        window.seen = new Set();
        new MutationObserver(() => seen.add(`${dataset.look} ${dataset.side}`))
            .observe(document.body, { attributes: true });
    }""")
    blank.click("#test")
    blank.wait_for_function("() => seen.has('notice ')")
    seen = set(blank.evaluate("[...seen]"))
    assert seen >= {"caution left", "caution right", "alert left", "alert right", "alert "}
    assert list(dict.fromkeys(alerts(blank))) == ["left", "right", "centre"]

    shows(blank, "#test", "Test warnings")
    blank.click("#test")
    service.say()
    shows(blank, "#speed", "90 km/h")
    assert "Test" not in blank.inner_text("#detail")
    expect(blank.locator("#test")).to_be_hidden()


def test_an_open_page_follows_a_restart_into_silent_mode(blank, running_display, service):
    with running_display(service.address) as first:
        blank.goto(first.url)
        blank.click("header")
        shows(blank, "#chance", "12%")
    shows(blank, "h1", "No signal")
    service.say(**ALERT)
    with running_display(service.address, "--silent", listen=URL(first.url).authority):
        blank.evaluate("sounds.length = 0")
        shows(blank, "header", "Silent mode: no warningsThe service is running")
        expect(blank.locator("#lane:visible, aside:visible, .edge:visible")).to_have_count(0)
        service.message = None
        shows(blank, "#detail", "No signal")
        assert blank.evaluate("sounds") == []


def test_the_real_service_from_a_long_glance_to_its_death(blank, running_display):
    samples, address = free_address(), free_address()
    command = [LANERISK, "run", "--samples", samples, "--publish", address]
    sample = {"speed_mps": 25, "left_line_m": 1.8, "right_line_m": -1.8, "gaze": "object"}
    with zmq.Context() as context, context.socket(zmq.PUSH) as sensors, subprocess.Popen(command) as real:
        try:
            sensors.linger, sensors.conflate = 0, True
            sensors.connect(samples)
            with running_display(address) as display:
                blank.goto(display.url)
                blank.click("header")
                deadline_s = time.monotonic() + 180  # the service may have to compile
                while not (alerts(blank) and blank.get_attribute("#fan", "d")):
                    assert real.poll() is None
                    assert time.monotonic() < deadline_s
                    sensors.send_json(sample)
                    time.sleep(0.03)
                real.kill()
                shows(blank, "h1", "No signal")
        finally:
            real.kill()
