"""How well `fit --paper` recovers a known driver from each subset of sensors.

    python tools/recovery.py [MINUTES [SEEDS [CASE ...]]]

Each case is fitted for each true driver and seed. Cells give the median and the worst error, in percent.
"""

import sys
from collections.abc import Collection

import numpy as np

from lanerisk.samples import SAMPLE, Gaze, Quantity
from lanerisk.study.drives import Drive
from lanerisk.study.learning.paper import Fit, fit_paper
from lanerisk.vehicle import Vehicle
from paper_drives import Camera, Truth, drive

TRUTHS = (
    Truth(0.019, (0.2, 1.2, 30.0, 100.0, 0.04, -3.6), 0.002, 5e-4),
    Truth(0.012, (0.8, 3.0, 60.0, 60.0, 0.06, -4.5), 0.003, 3e-4),
    Truth(0.025, (0.4, 4.0, 20.0, 250.0, 0.02, -3.0), 0.001, 4e-4),
)
SPEEDS_MPS = 22.0, 27.0, 33.0
ALWAYS = "speed_mps", "left_line_m", "right_line_m"
SENSORS = {"s": "steering_rad", "y": "yaw_rate_radps", "h": "heading_rad", "c": "curvature_1pm", "g": "gaze"}
CAMERAS = {
    "plain": Camera(),
    "exact": Camera(has_exact_curvature=True),
    "shared": Camera(0.01, 0.04),
    "slow": Camera(0.015, 0.05, 0.5),
}
CASES = (
    *(f"{sensors}g:plain" for sensors in ("syhc", "sh", "sy", "s", "yhc", "y", "h", "")),
    *(f"{sensors}g:exact" for sensors in ("shc", "sc")),
    *(f"{sensors}g:{camera}" for camera in ("shared", "slow") for sensors in ("syhc", "sy", "s", "y", "")),
    "syhc:plain",
)
"""The initials of the sensors beside speed and markings, and the camera."""
NAMES = "steering_gain", "reward.offset", "reward.lateral_speed", "reward.steering_rate", "reward.switch"


def drives_of(truth: Truth, case: str, minutes: float, seed: int) -> list[Drive]:
    """Without a steering angle the profile gives the gain, since nothing else can."""
    (initials, camera), generator = case.split(":"), np.random.default_rng(seed)
    vehicle = Vehicle(steering_gain_1pm=None if "s" in initials else truth.gain)
    tables = (drive(truth, v, minutes / len(SPEEDS_MPS), CAMERAS[camera], generator) for v in SPEEDS_MPS)
    names = [*ALWAYS, *map(SENSORS.get, initials)]
    return [Drive(vehicle, _samples(table, names), str(n), "driver") for n, table in enumerate(tables)]


def _samples(table: dict[str, np.ndarray], names: Collection[str | None]) -> np.ndarray:
    table["gaze"] = np.where(table["is_away"], Gaze.CONSOLE, Gaze.ROAD)
    quantities = [quantity for quantity in Quantity if quantity.name.lower() in names]
    samples = np.empty((len(table["time_s"]), len(quantities)), SAMPLE)
    samples["time_s"], samples["quantity"] = table["time_s"][:, None], quantities
    samples["value"] = np.transpose([table[quantity.name.lower()] for quantity in quantities])
    return samples.ravel()


def errors(fit: Fit, truth: Truth) -> np.ndarray:
    """Relative, in the order of NAMES."""
    reward = fit.model.reward
    found = fit.model.steering_gain, reward.offset, reward.lateral_speed, reward.steering_rate, reward.switch
    return np.divide(found, [truth.gain, *np.take(truth.theta, [0, 1, 3, 5])]) - 1


def main(minutes: str = "60", seeds: str = "2", *cases: str) -> None:
    """A star marks a value that the model file's notes call undetermined in every fit that missed it."""
    print("| Sensors:camera | Gain | θ₁ | θ₂ | θ₄ | θ₆ |\n|---|---|---|---|---|---|")
    for case in cases or CASES:
        found, is_noted = [], []
        for seed, truth in enumerate(TRUTHS * int(seeds)):
            fit = fit_paper(drives_of(truth, case, float(minutes), seed))
            found.append(100 * errors(fit, truth))
            is_noted.append([any(name in note for note in fit.notes) for name in NAMES])
        is_missed = np.abs(found) > [5, 25, 25, 25, 25]
        stars = np.where(is_missed.any(0) & (is_noted | ~is_missed).all(0), "*", "")
        cells = (
            f"{np.median(column):+.0f}, {max(column, key=abs):+.0f}{star}"
            for column, star in zip(np.transpose(found), stars, strict=True)
        )
        print(f"| {case} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
