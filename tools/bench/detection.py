"""How soon the diagnostics find each kind of wrong value, on simulated drives with every sensor."""

from collections.abc import Iterator

import numpy as np

from bench import faults
from bench.figure import Figure
from lanerisk.config import Config
from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.setup import Setup

DRIVES, ONSET_S, FAULT_S = 9, 60, 120
SENSORS = "left_line", "markings", "heading", "curvature", "steering", "yaw_rate", "speed"


def figures() -> Iterator[Figure]:
    setup = Setup(Config(trajectories=10, horizon=1))
    drives = [
        faults.simulated(setup, ONSET_S + FAULT_S, np.random.default_rng(seed))[1] for seed in range(DRIVES)
    ]
    for sensor in SENSORS:
        cells = []
        for name, fault in faults.WRONG_VALUES.items():
            delays_s = []
            for samples in drives:
                faulty = faults.inflict(fault, sensor, samples, ONSET_S, ONSET_S + FAULT_S)
                risks = setup.new_monitor().cycles(faulty, 0, (ONSET_S + FAULT_S) * STEPS_PER_S)
                found = (risk.time_s for risk in risks[ONSET_S * STEPS_PER_S :] if risk.status != "ok")
                delays_s.append(next(found, np.inf) - ONSET_S)
            cells.append(f"{name} {np.median(delays_s):.1f}")
        yield Figure(f"{sensor}: median seconds until not ok", ", ".join(cells))
