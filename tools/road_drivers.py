"""Simulated people who move as two published sets of real drives do, as signal tables.

usage: road_drivers.py OUT [SEED] [DRIVERS] [MINUTES]

OUT/road has markings and speed only, at 24 Hz, from a tracker that errs on both markings together and
spikes; its drivers are normal, drowsy or aggressive, and change lanes without a signal. OUT/simulator has
exact markings and heading. The drivers share nothing with the service's model: they react late, ignore
small errors, shy from a marking and have lapses. Their sizes were set to match `PUBLISHED`, and the rest is
assumed, so no shipped parameter is fitted to them.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd
from scipy.signal import lfilter

HZ, HALF_CAR_M = 24, 0.9
LAGS_S = 0.2, 1, 2, 5, 10, 30
PUBLISHED = {
    "normal": (0.28, 0.05, 0.12, 0.19, 0.28, 0.33, 0.39),
    "drowsy": (0.54, 0.07, 0.23, 0.38, 0.56, 0.64, 0.68),
    "simulator": (0.31, 0.05, 0.21, 0.33, 0.39, 0.42, 0.44),
}
"""Standard deviations in m of the offset, and of its change over each lag. The first two are of the
UAH-DriveSet (Romera, Bergasa and Arroyo 2016), and the last of Fuhrmeister's simulator study."""


class Style(NamedTuple):
    stiffness_ps2: float
    damping_ps: float
    shyness_ps2: float
    """Further stiffness, once the car is within 0.2 m of a marking a second ahead."""
    tolerance_m: float
    reaction_s: float
    push_mps2: float
    """Of the road, the wind and the hand."""
    wander_m: float
    lapse_share: float
    lapse_s: float


STYLES = {
    "normal": Style(0.26, 0.66, 0.15, 0.08, 0.3, 0.085, 0.18, 0.08, 1.5),
    "drowsy": Style(0.34, 0.85, 0.05, 0.1, 0.35, 0.19, 0.38, 0.25, 1.8),
    "aggressive": Style(0.3, 0.7, 0.2, 0.1, 0.25, 0.13, 0.25, 0.05, 1.5),
    "simulator": Style(0.8, 1.05, 0.6, 0.05, 0.3, 0.27, 0.2, 0.03, 1.0),
}


def wander(generator: np.random.Generator, steps: int, memory_s: float) -> np.ndarray:
    """An Ornstein-Uhlenbeck process with a variance of 1."""
    kept = np.exp(-1 / HZ / memory_s)
    shocks = generator.standard_normal(steps) * np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], shocks, zi=[generator.standard_normal()])[0]


def spells(generator: np.random.Generator, steps: int, share: float, usual_s: float) -> np.ndarray:
    """True for about this share of the steps, in spells of log-normal length."""
    is_on = np.zeros(steps, bool)
    for start in np.flatnonzero(generator.random(steps) < share / usual_s / HZ):
        is_on[start : start + 1 + int(usual_s * HZ * generator.lognormal(-0.125, 0.5))] = True
    return is_on


@numba.njit
def steer(
    style: Style,
    room_m: float,
    wanted_m: np.ndarray,
    lane_m: np.ndarray,
    push_mps2: np.ndarray,
    is_lapsing: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The offset from the first lane's centre, and the lateral speed."""
    offset, speed, wheel = np.zeros(len(wanted_m)), np.zeros(len(wanted_m)), 0.0
    for now in range(len(offset) - 1):
        then = max(now - int(style.reaction_s * HZ), 0)
        seen_m, seen_mps = offset[then] - lane_m[then], speed[then] - (lane_m[then + 1] - lane_m[then]) * HZ
        error_m, ahead_m = seen_m - wanted_m[now], seen_m + seen_mps
        aim = -style.stiffness_ps2 * np.sign(error_m) * max(abs(error_m) - style.tolerance_m, 0.0)
        aim -= style.damping_ps * seen_mps
        aim -= style.shyness_ps2 * np.sign(ahead_m) * max(abs(ahead_m) - room_m + 0.2, 0.0)
        if is_lapsing[now] and abs(seen_m) < room_m + 0.3:
            aim = 0.0
        wheel += (aim - wheel) / (0.15 * HZ)
        speed[now + 1] = speed[now] + (wheel + push_mps2[now]) / HZ
        offset[now + 1] = offset[now] + speed[now + 1] / HZ
    return offset, speed


def drive(kind: str, generator: np.random.Generator, minutes: float) -> pd.DataFrame:
    steps, is_road = round(minutes * 60 * HZ), kind != "simulator"
    style = Style(*(value * generator.lognormal(0, 0.2) for value in STYLES[kind]))
    width_m = 3.5 if is_road else 3.35
    vigour = np.exp(0.25 * wander(generator, steps, 40) + 0.2 * wander(generator, steps, 4))
    push_mps2 = style.push_mps2 * vigour * wander(generator, steps, 0.5 * generator.lognormal(0, 0.3))
    wanted_m = generator.normal(0, 0.2) + style.wander_m * wander(generator, steps, 12)
    changes = np.cumsum(generator.random(steps) < is_road / 120 / HZ) % 2
    lane_m = width_m * np.convolve(changes, np.hanning(7 * HZ) / np.hanning(7 * HZ).sum())[:steps]
    is_lapsing = spells(generator, steps, style.lapse_share, style.lapse_s)
    offset_m, lateral_mps = steer(style, width_m / 2 - HALF_CAR_M, wanted_m, lane_m, push_mps2, is_lapsing)

    table = pd.DataFrame({"time_s": np.arange(steps) / HZ, "speed_mps": 22.2})
    if is_road:
        table["speed_mps"] = generator.uniform(22, 31) + 2 * wander(generator, steps, 300)
        offset_m = offset_m - width_m * np.round(offset_m / width_m) + tracker_error_m(generator, steps)
        width_m += generator.choice([0, 0.04]) * wander(generator, steps, 1)
    else:
        table["heading_rad"] = lateral_mps / table.speed_mps
    return table.assign(left_line_m=width_m / 2 - offset_m, right_line_m=-width_m / 2 - offset_m)


def tracker_error_m(generator: np.random.Generator, steps: int) -> np.ndarray:
    """Jitter, a slower error, and spikes that either vanish at once or fade."""
    size, memory_s = generator.lognormal(0, 0.3), 0.3 * generator.lognormal(0, 0.7)
    error_m = size * (0.008 * generator.standard_normal(steps) + 0.03 * wander(generator, steps, memory_s))
    for start in np.flatnonzero(generator.random(steps) < size / 40 / HZ):
        length = 1 + int(4 * generator.lognormal(0, 0.8))
        shape = np.linspace(1, generator.choice([0, 1]), length)[: steps - start]
        error_m[start : start + length] += generator.normal(0, 0.35) * shape
    return error_m


def movements_m(offset_m: np.ndarray, rate_hz: float) -> list[float]:
    """A row like those of `PUBLISHED`. Lane changes are left out."""
    offset = pd.Series(offset_m)
    is_changing = (offset.diff().abs() > 2).rolling(round(10 * rate_hz), center=True, min_periods=1).max()
    offset = offset.mask(is_changing > 0)
    return [offset.std(), *(offset.diff(round(lag_s * rate_hz)).std() for lag_s in LAGS_S)]


def main(out: str, seed: str = "0", drivers: str = "8", minutes: str = "12") -> None:
    for index, kind in enumerate(STYLES):
        rows = []
        for number in range(int(drivers) * (2 if kind == "simulator" else 1)):
            table = drive(kind, np.random.default_rng([int(seed), index, number]), float(minutes))
            folder = Path(out, "simulator" if kind == "simulator" else "road", f"p{number:02}")
            folder.mkdir(parents=True, exist_ok=True)
            table.round(5).to_csv(folder / f"p{number:02}-{kind}.csv", index=False)
            rows.append(movements_m(-(table.left_line_m + table.right_line_m) / 2, HZ))
        print(f"{kind:11}", np.median(rows, axis=0).round(2), "published:", PUBLISHED.get(kind))


if __name__ == "__main__":
    main(*sys.argv[1:])
