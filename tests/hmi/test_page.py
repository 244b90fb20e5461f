import re
import signal
import subprocess
import time

import pytest
import zmq
from yarl import URL

from browser import chromium, watched_page
from display_states import SILENT_BUS, SIZES, STATES, UNREADABLE_IN_STATES, unavailable
from lanerisk.monitor.diagnostics.timeout import CONDITION_BITS, Condition
from lanerisk.monitor.status import FIRST_CONDITION_BIT, StatusFlag, explain
from lanerisk.samples import Quantity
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
        ("alert", "right", "drift", "Steer back", "alert", {"left", "right"}),
        ("alert", "left", "eyes_off", "Look at the road", "alert", {"left", "right"}),
        ("alert", "right", "distracted_drift", "Drifting right", "alert", {"left", "right"}),
        ("alert", None, "eyes_off", "Eyes away too long", "alert", {"left", "right", "centre"}),
    ]:
        service.say(warning=warning, warning_side=side, warning_cause=cause)
        shows(page, "header", headline)
        expect(page.locator("#sign")).to_have_attribute("href", f"#{sign}")
        expect(page.locator(".edge:visible")).to_have_class([f"edge {side}"] if side else [])
        assert set(alerts(page)) == heard


def test_no_text_is_cut_or_tiny_in_any_state_at_any_size(page):
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(UNREADABLE_IN_STATES, STATES) == [], (width, height)


def test_those_states_hold_every_reason_of_the_service():
    bits = [FIRST_CONDITION_BIT + CONDITION_BITS * quantity for quantity in Quantity]
    conditions = Condition.MISSING, Condition.STALE, Condition.INVALID
    flags = [*StatusFlag, *(condition << bit for bit in bits for condition in conditions)]
    tried = {reason for state in STATES for reason in state["reasons"]}
    assert {reason for flag in flags for reason in explain(flag)[1]} <= tried


def test_reasons_are_grouped_by_sensor_and_say_what_to_check(page, service):
    service.say(**SILENT_BUS)
    shows(page, "#faults", "CAN bus silentCheck its cableLane camera silentCheck its cableEye tracker silent")
    service.say(status="degraded", reasons=["yaw_rate_implausible", "left_line_invalid"])
    shows(page, "#faults", "Yaw rate implausibleCheck wiring, profileLeft line not seen")
    sensors = page.evaluate(
        """async lists => {
            const { faultsOf } = await import("./faults.js");
            return lists.flatMap(faultsOf).map(({ sensor }) => sensor);
        }""",
        [state["reasons"] for state in STATES],
    )
    assert set(sensors) == {"car", "camera", "tracker"}


def test_the_sound_repeats_until_the_eyes_return(page, service):
    service.say(**EYES_OFF)
    page.wait_for_function("() => sounds.filter(sound => sound === 'centre').length >= 2")
    shows(page, "#eyes", "Eyes on the console off the road for 3.6 s")
    service.say()
    shows(page, "h1", "Watching")
    heard = alerts(page)
    page.wait_for_timeout(1200)
    assert alerts(page) == heard


def test_what_is_not_known_is_never_a_number_and_text_stays_text(page, service):
    markup = "<img src=x>"
    unknown = dict.fromkeys(["p_departure", "offset_m", "lane_width_m", "path", "eyes_off_s"])
    service.say(status="unavailable", reasons=["no_markings", markup], gaze=markup, **unknown)
    shows(page, "#faults", f"No lane markingsCheck camera's view{markup}")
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


def test_a_loss_of_signal_ends_the_test_and_on_the_move_does_not_offer_it(page, service):
    service.say(speed_mps=0.0)
    page.click("#test")
    shows(page, "#detail", "Test 1")
    service.message = None
    shows(page, "#no-lane", "No signal")
    assert page.inner_text("h1") == "No signal"
    service.say(**SILENT_BUS)
    page.reload()
    page.click("header")
    shows(page, "#faults", "CAN bus silent")
    page.wait_for_timeout(1200)
    assert not page.is_visible("#test")


def test_a_double_tap_on_blocked_sound_starts_no_test(blank, display, service):
    service.say(speed_mps=0.0)
    blank.goto(display.url)
    expect(blank.locator("#blocked")).to_be_visible()
    blank.click("header")
    next_button = """() => new Promise(function look(done) {
        if (!document.querySelector("#blocked").hidden) return setTimeout(look, 0, done);
        done(document.querySelector("#test").hidden);
    })"""
    assert blank.evaluate(next_button)
    expect(blank.locator("#test")).to_be_visible()


def test_the_end_of_a_demo_is_no_failure(blank, running_display, service):
    with running_display(service.address, "--demo") as demo:
        blank.goto(demo.url)
        blank.click("header")
        shows(blank, "#chance", "12%")
        blank.evaluate("sounds.length = 0")
        demo.terminate()
        assert demo.wait() == 0
    blank.wait_for_timeout(300)
    assert (blank.inner_text("h1"), blank.evaluate("sounds")) == ("Demo finished", [])


def test_an_open_page_follows_a_restart_into_silent_mode(blank, running_display, service):
    with running_display(service.address) as first:
        blank.goto(first.url)
        blank.click("header")
        shows(blank, "#chance", "12%")
    shows(blank, "h1", "No signal")
    service.say(**ALERT)
    with running_display(service.address, "--silent", listen=URL(first.url).authority):
        blank.evaluate("sounds.length = 0")
        shows(blank, "#detail", "The service is running")
        expect(blank.locator("#lane:visible, aside:visible, .edge:visible")).to_have_count(0)

        def look():
            return blank.evaluate("""() => {
                const header = document.querySelector("header");
                return [header.innerText, getComputedStyle(header).backgroundColor];
            }""")

        def look_while(speed_kmh, **changes):
            service.say(**changes | {"speed_mps": speed_kmh / 3.6})
            shows(blank, "#speed", f"{speed_kmh} km/h")
            return look()

        working = look_while(80)
        assert look_while(81, **unavailable("no_markings", "filter_reset", "gaze_invalid")) == working
        assert look_while(82, status="inactive", reasons=["signalled_lane_change"]) == working
        words, background = look_while(83, status="degraded", reasons=["gaze_stale"])
        assert "Eye tracker silent" in words
        assert background != working[1]
        assert look_while(84, **unavailable("no_markings")) == working
        blank.evaluate(
            "() => { const now = performance.now.bind(performance); performance.now = () => now() + 5000 }"
        )
        shows(blank, "#faults", "No lane markings")
        blank.set_viewport_size({"width": 320, "height": 568})
        assert blank.evaluate(UNREADABLE_IN_STATES, STATES) == []
        service.message = None
        shows(blank, "h1", "No signal")
        assert look()[1] == background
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
