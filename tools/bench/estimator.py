"""The roll-out and the whole cycle, beside a plain numba loop over 100 trajectories."""

import io
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from bench.figure import Figure
from bench.plain import plain_estimator
from lanerisk.config import Config
from lanerisk.model.dynamics import STEPS_PER_S
from lanerisk.model.predict import COLUMNS, Predictor
from lanerisk.outputs.columns import risk_table
from lanerisk.outputs.csv_rows import write_rows
from lanerisk.playback.sample_clock import replay
from lanerisk.setup import Setup
from lanerisk.study.simulation.driver import model_drive
from lanerisk.study.simulation.sensing import as_samples, sense
from lanerisk.study.simulation.truth import motorway

KNOWN_ANSWERS = Path(__file__).parents[2] / "tests" / "data" / "known-answers"
ESTIMATES, CYCLES, ROUNDS = 1000, 1500, 7


def figures() -> Iterator[Figure]:
    situations = np.loadtxt(KNOWN_ANSWERS / "situations.csv", delimiter=",", skiprows=1)[:, : len(COLUMNS)]
    known, shipped = Setup(Config(model=KNOWN_ANSWERS / "model.toml")), Setup(Config())
    for name, setup in ("known-answers", known), ("shipped", shipped):
        p = Predictor(setup.model).predict(situations.repeat(ESTIMATES, axis=0))[:, 0].reshape(-1, ESTIMATES)
        gains = p.mean(1) * (1 - p.mean(1)) / 100 / p.var(1, ddof=1)  # counting is binomial
        for which, gain, target in ("median", np.median(gains), 75), ("worst", gains.min(), 10):
            yield Figure(
                f"Variance, {name} model, {which}",
                "",
                "counting",
                f"{gain:.0f}×",
                f"{target}×",
                gain >= target,
            )

    generator = np.random.default_rng(1)
    truth = model_drive(known.model, known.policy, motorway(generator, CYCLES + 1), generator)
    samples = as_samples(sense(truth, known.model.sensors, generator))
    batches = np.split(samples, np.searchsorted(samples["time_s"], np.arange(CYCLES) / STEPS_PER_S, "right"))
    plains = [plain_estimator(known.model, known.policy, situation) for situation in situations]
    predictor, encoder = Predictor(shipped.model), msgspec.json.Encoder()
    live_monitors = [shipped.new_monitor(paths=True) for _ in range(ROUNDS)]
    replay_monitors = [shipped.new_monitor() for _ in range(ROUNDS)]

    def live() -> None:
        monitor = live_monitors.pop()
        for cycle in range(CYCLES):
            encoder.encode(monitor.cycles(batches[cycle], cycle)[0])

    plain_s, *ours_s = _best_times_s(
        lambda: [plains[cycle % len(plains)]() for cycle in range(CYCLES)],
        lambda: predictor.predict(np.resize(situations, (CYCLES, len(COLUMNS)))),
        live,
        lambda: write_rows(risk_table(replay([samples], replay_monitors.pop()), 5), io.StringIO()),
    )
    measures = ("One p_departure", 4), ("Live cycle with its JSON", 1), ("Replay cycle with its CSV row", 2)
    for (measure, target), time_s in zip(measures, ours_s, strict=True):
        ours, plain = (f"{one / CYCLES * 1e6:.0f} µs" for one in (time_s, plain_s))
        yield Figure(
            measure, ours, plain, f"{plain_s / time_s:.1f}×", f"{target}×", plain_s / time_s >= target
        )


def _best_times_s(*jobs: Callable[[], object]) -> list[float]:
    """They take turns, so that a busy spell hits all alike. The first round warms them."""
    times_s = np.empty((ROUNDS, len(jobs)))
    for turn, index in np.ndindex(times_s.shape):
        start_s = time.process_time()
        jobs[index]()
        times_s[turn, index] = time.process_time() - start_s
    return times_s[1:].min(axis=0).tolist()
