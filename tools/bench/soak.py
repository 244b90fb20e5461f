"""Long runs: ten simulated hours with random faults, and 20 minutes live on a busy bus and machine."""

import math
import os
from collections import Counter
from collections.abc import Iterator

import msgspec
import numpy as np

from bench import faults
from bench.figure import Figure
from bench.live import FRAMES_PER_S, lateness, measure_service, other_core_busy
from lanerisk.config import Config
from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.message import Risk
from lanerisk.samples import Quantity, Samples
from lanerisk.setup import Setup

STALE_S = 0.3 + 1e-5
"""No simulated signal has a period over 0.1 s."""
DRIVE_S = 600
CALM_S, FAULT_S = 8.0, 3.0
"""Mean lengths."""
BUSY_BUS_PER_S = 4000


def figures() -> Iterator[Figure]:
    counts = simulated_faults(Setup(Config()), 10 * 3600)
    title = (
        f"Ten simulated hours, {counts['faults']} faults, {counts['ok']:,} of {counts['cycles']:,} cycles ok"
    )
    yield Figure(title, "no crash", target="no crash", met=True)
    for name in "non-finite values", "ok on stale input", "answers without speed or markings":
        yield Figure(f"  {name}", str(counts[name]), target="0", met=not counts[name])

    minutes = float(os.environ.get("MINUTES", 20))
    with other_core_busy():
        run = measure_service(60 * minutes, BUSY_BUS_PER_S - FRAMES_PER_S, "--record-every-frame")
    title = f"{minutes:g} minutes recording {run.frames_per_s:,.0f} frames/s, load {os.getloadavg()[2]:.1f}"
    yield Figure(f"{title}: missed cycles", str(run.missed), target="0", met=not run.missed)
    yield lateness("  lateness at the subscriber, p99.9", run, None, 99.9, 5)
    growth_mb = run.memory_mb[-1] - run.memory_mb[len(run.memory_mb) // 10]
    yield Figure(
        "  memory growth after the first tenth", f"{growth_mb:.2f} MB", target="none", met=growth_mb < 1
    )
    yield Figure("  share of a core", f"{run.core_share:.1%}")


def simulated_faults(setup: Setup, duration_s: float) -> Counter[str]:
    """One monitor throughout. Faults overlap, and the process is now and then paused."""
    generator, counts = np.random.default_rng(1), Counter[str]()
    monitor, cycles = setup.new_monitor(paths=True), DRIVE_S * STEPS_PER_S
    for first in range(0, round(duration_s * STEPS_PER_S), cycles):
        samples = _faulty_drive(setup, generator, counts)
        samples["time_s"] += first / STEPS_PER_S
        cycle, taken, risks = first, 0, []
        while cycle < first + cycles:
            count = min(int(generator.integers(1, 3000)), first + cycles - cycle)
            until = samples["time_s"].searchsorted((cycle + count - 1) / STEPS_PER_S, "right")
            risks += monitor.cycles(samples[taken:until], cycle, count)
            cycle, taken = cycle + count + int(generator.choice([1, 50, 400])), int(until)
        _judge([risk for risk in risks if risk.time_s > first / STEPS_PER_S + STALE_S], samples, counts)
        counts["non-finite values"] += sum(not _is_finite(msgspec.to_builtins(risk)) for risk in risks)
    return counts


def _faulty_drive(setup: Setup, generator: np.random.Generator, counts: Counter[str]) -> Samples:
    kinds, sensors = [*faults.LOSSES, *faults.DISORDERS, faults.frozen], list(faults.SENSORS)
    _, samples = faults.simulated(setup, DRIVE_S, generator)
    start_s = 0.0
    while (start_s := start_s + generator.exponential(CALM_S)) < DRIVE_S:
        fault, sensor = kinds[generator.integers(len(kinds))], sensors[generator.integers(len(sensors))]
        samples = faults.inflict(fault, sensor, samples, start_s, start_s + generator.exponential(FAULT_S))
        counts["faults"] += 1
    return samples


def _judge(risks: list[Risk], samples: Samples, counts: Counter[str]) -> None:
    """Works out from the samples alone what was stale."""
    times_s, valid = np.array([risk.time_s for risk in risks]), samples[abs(samples["value"]) < 100]

    def is_stale(quantity: Quantity) -> np.ndarray:
        arrivals_s = np.r_[-np.inf, valid["time_s"][valid["quantity"] == quantity]]
        return times_s - arrivals_s[arrivals_s.searchsorted(times_s, "right") - 1] > STALE_S

    is_ok = np.array([risk.status == "ok" for risk in risks])
    has_answer = np.array([risk.p_departure is not None for risk in risks])
    is_blind = is_stale(Quantity.SPEED_MPS) | is_stale(Quantity.LEFT_LINE_M) & is_stale(Quantity.RIGHT_LINE_M)
    counts["cycles"] += len(risks)
    counts["ok"] += is_ok.sum()
    counts["ok on stale input"] += (is_ok & np.any([is_stale(one) for one in Quantity], axis=0)).sum()
    counts["answers without speed or markings"] += (has_answer & is_blind).sum()


def _is_finite(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)
