"""The roll-out and the whole cycle, beside a plain numba loop over 100 trajectories."""

import io
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from bench.figure import Figure
from bench.process import LANERISK, least_costs
from lanerisk.config import Config
from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.policy import speed_rows
from lanerisk.forecast.monte_carlo import count_departures
from lanerisk.forecast.predictor import COLUMNS, SITUATION, Predictor
from lanerisk.jit.decorators import Record
from lanerisk.outputs.columns import risk_table
from lanerisk.outputs.csv_rows import write_rows
from lanerisk.playback.sample_clock import replay
from lanerisk.setup import Setup
from lanerisk.study.simulation.driver import model_drive
from lanerisk.study.simulation.sensing import as_samples, sense
from lanerisk.study.simulation.truth import motorway

KNOWN_ANSWERS = Path(__file__).parents[2] / "tests" / "data" / "known-answers"
ESTIMATES, CYCLES, ROUNDS = 1000, 1500, 7
TABLE_ROWS = 240_000


def figures() -> Iterator[Figure]:
    situations = np.loadtxt(
        KNOWN_ANSWERS / "situations.csv", SITUATION, delimiter=",", skiprows=1, usecols=range(9)
    )
    known, shipped = Setup(Config(model=KNOWN_ANSWERS / "model.toml")), Setup(Config())
    for name, setup in ("known-answers", known), ("shipped", shipped):
        p = Predictor(setup.model).predict(situations.repeat(ESTIMATES))["p_departure"].reshape(-1, ESTIMATES)
        gains = p.mean(1) * (1 - p.mean(1)) / 100 / p.var(1, ddof=1)  # counting is binomial
        for which, gain, target in (
            ("median", np.median(gains), 75),
            ("worst", gains.min(), 20 if setup is shipped else 10),
        ):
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
    plains = [_plain(Predictor(known.model), situation) for situation in situations]
    predictor, encoder = Predictor(shipped.model), msgspec.json.Encoder()
    live_monitors = [shipped.new_monitor(paths=True) for _ in range(ROUNDS)]
    replay_monitors = [shipped.new_monitor() for _ in range(ROUNDS)]

    def live() -> None:
        monitor = live_monitors.pop()
        for cycle in range(CYCLES):
            encoder.encode(monitor.cycles(batches[cycle], cycle)[0])

    plain_s, *ours_s = _best_times_s(
        lambda: [plains[cycle % len(plains)]() for cycle in range(CYCLES)],
        lambda: predictor.predict(np.resize(situations, CYCLES)),
        live,
        lambda: write_rows(risk_table(replay([samples], replay_monitors.pop()), 5), io.StringIO()),
    )
    measures = ("One p_departure", 12), ("Live cycle with its JSON", 1), ("Replay cycle with its CSV row", 2)
    for (measure, target), time_s in zip(measures, ours_s, strict=True):
        ours, plain = (f"{one / CYCLES * 1e6:.0f} µs" for one in (time_s, plain_s))
        yield Figure(
            measure, ours, plain, f"{plain_s / time_s:.1f}×", f"{target}×", plain_s / time_s >= target
        )
    yield _predict(situations, plain_s / CYCLES)


def _predict(situations: Record, plain_s: float) -> Figure:
    """The whole command, with its start, on the situations with each number changed a little."""
    values = np.resize(situations, TABLE_ROWS).view(float).reshape(TABLE_ROWS, -1)
    values *= np.random.default_rng(2).uniform(0.99, 1.01, values.shape)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "situations.csv")
        np.savetxt(table, values, "%.5g", ",", header=",".join(COLUMNS), comments="")
        (whole,) = least_costs([LANERISK, "predict", table, "--out", table.with_name("forecasts.csv")])
    row_s = whole.cpu_s / TABLE_ROWS
    cells = f"{row_s * 1e6:.0f} µs", f"{plain_s * 1e6:.0f} µs", f"{plain_s / row_s:.1f}×"
    return Figure("A row of predict, from CSV to CSV", *cells, "10×", plain_s / row_s >= 10)


def _plain(predictor: Predictor, situation: Record) -> Callable[[], int]:
    """Each call is one estimate. The policy is looked up here, outside the timed part."""
    initial, generator = predictor.initial_state(situation), np.random.default_rng(0)
    on_road_next = predictor.policy.on_road_next[speed_rows(situation["speed_mps"])]
    offsets_m, starts = np.empty((100, 125)), np.tile(initial.mean, (100, 1))
    return lambda: count_departures(offsets_m, starts, initial, on_road_next, generator)


def _best_times_s(*jobs: Callable[[], object]) -> list[float]:
    """They take turns, so that a busy spell hits all alike. The first round warms them."""
    times_s = np.empty((ROUNDS, len(jobs)))
    for turn, index in np.ndindex(times_s.shape):
        start_s = time.process_time()
        jobs[index]()
        times_s[turn, index] = time.process_time() - start_s
    return times_s[1:].min(axis=0).tolist()
