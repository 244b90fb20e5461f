"""From a published message to a presented frame, in Chromium at 800×480."""

import contextlib
import itertools
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np
import zmq
from playwright.sync_api import Page, sync_playwright

from bench.figure import Figure
from lanerisk.cli.demo import DURATION_S
from lanerisk.config import Config
from lanerisk.driver.dynamics import STEP_S
from lanerisk.message import Risk
from lanerisk.playback.sample_clock import replay
from lanerisk.setup import Setup
from lanerisk.study.simulation.sensing import as_samples
from lanerisk.study.simulation.showcase import showcase

SILENCES = 10

# Chromium reports when the frame that first holds a marked element is presented.
NOTE_FRAMES = """() => {
    window.presented = [];
    new PerformanceObserver(list => list.getEntries().forEach(
        entry => presented.push([entry.identifier, (performance.timeOrigin + entry.renderTime) / 1000])
    )).observe({ type: "element" });
    let last;
    new MutationObserver(() => {
        if (document.body.dataset.seq === last) return;
        last = document.body.dataset.seq;
        const mark = Object.assign(document.createElement("div"), { textContent: "." });
        mark.style.cssText = "position: fixed; top: 0; left: 50%";
        mark.setAttribute("elementtiming", last || "silence");
        document.body.append(mark);
        setTimeout(() => mark.remove(), 500);
    }).observe(document.body, { attributeFilter: ["data-seq"] });
}"""
BARE_PAGE = """() => {
    document.body.replaceChildren();
    const socket = new WebSocket(`ws://${location.host}/messages`);
    socket.onmessage = ({ data }) => {
        socket.send("next");
        if (data) document.body.dataset.seq = JSON.parse(data).seq ?? "";
    };
}"""


def figures() -> Iterator[Figure]:
    chromium = shutil.which("chromium")
    if chromium is None:
        yield Figure("Message to screen", "not measured: Chromium is not on the PATH")
        return
    setup = Setup(Config())
    samples = as_samples(showcase(setup.model, setup.policy, 0, DURATION_S))
    risks = list(itertools.chain(*replay([samples], setup.new_monitor(paths=True))))
    with sync_playwright() as driver, _display() as (publisher, process, url):
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 800, "height": 480})
        page.goto(url + "words.json")
        page.evaluate(BARE_PAGE)
        bare_ms = _latencies_ms(page, publisher, risks)

        page.goto(url)
        page.click("header")
        _publish(publisher, risks)  # fills the 30 s of history, which is the most to draw
        ours_ms = _latencies_ms(page, publisher, risks)
        for name, rank in ("median", 50), ("95th percentile", 95), ("99th percentile", 99):
            ours, bare = np.percentile(ours_ms, rank), np.percentile(bare_ms, rank)
            baseline = f"{bare:.0f} ms, a page that draws one dot"
            yield Figure(f"Message to screen, {name}", f"{ours:.0f} ms", baseline, "", "< 50 ms", ours < 50)

        silence_ms = max(_silence_ms(page, publisher, risks[:25]) for _ in range(SILENCES))
        measure = f"Last message to 'No signal', worst of {SILENCES}"
        yield Figure(measure, f"{silence_ms:.0f} ms", target="< 300 ms", met=silence_ms < 300)

        start_s = time.perf_counter()
        process.terminate()
        process.wait()
        exit_s = time.perf_counter() - start_s
        yield Figure("SIGTERM to exit, with a page open", f"{exit_s:.2f} s", target="< 1 s", met=exit_s < 1)


@contextlib.contextmanager
def _display() -> Iterator[tuple[zmq.Socket, subprocess.Popen[str], str]]:
    with zmq.Context() as context, context.socket(zmq.PUB) as publisher:
        address = f"tcp://127.0.0.1:{publisher.bind_to_random_port('tcp://127.0.0.1')}"
        command = [str(Path(sys.executable).with_name("lanerisk")), "hmi", address, "--listen", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                yield publisher, process, process.stdout.readline().strip()
            finally:
                process.kill()


def _publish(publisher: zmq.Socket, risks: Iterable[Risk]) -> list[float]:
    sent_s, start_s = [], time.monotonic()
    for cycle, risk in enumerate(risks):
        time.sleep(max(0, start_s + cycle * STEP_S - time.monotonic()))
        sent_s.append(time.time())
        publisher.send(msgspec.json.encode(risk))
    return sent_s


def _latencies_ms(page: Page, publisher: zmq.Socket, risks: list[Risk]) -> np.ndarray:
    """A message that is never drawn counts until a later one is."""
    time.sleep(1)
    page.evaluate(NOTE_FRAMES)
    sent_s = _publish(publisher, risks)
    shown_s = np.full(len(risks), np.inf)
    for seq, time_s in page.evaluate("presented"):
        if seq != "silence":
            shown_s[int(seq)] = time_s
    latencies_s = np.minimum.accumulate(shown_s[::-1])[::-1] - sent_s
    return 1e3 * latencies_s[np.isfinite(latencies_s)]  # the last few are still on their way


def _silence_ms(page: Page, publisher: zmq.Socket, risks: list[Risk]) -> float:
    last_s = _publish(publisher, risks)[-1]
    time.sleep(1)
    return 1e3 * (page.evaluate("presented.findLast(([seq]) => seq === 'silence')[1]") - last_s)
