"""Drives of the paper's driver, written from its equations. It imports nothing of lanerisk, so that a fit
can be held against it without sharing a mistake.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.signal import lfilter

STEP_S, LONGEST_GLANCE_STEPS, LANE_M = 0.04, 300, 3.6
NOISE = {"heading_rad": 0.002, "curvature_1pm": 1e-4, "steering_rad": 0.002, "yaw_rate_radps": 0.003}
ZEROS = {"heading_rad": 0.004, "steering_rad": 0.02, "yaw_rate_radps": -0.003}


class Truth(NamedTuple):
    gain: float
    theta: tuple[float, float, float, float, float, float]
    offset_noise_m: float
    heading_noise_rad: float


class Camera(NamedTuple):
    own_m: float = 0.03
    shared_m: float = 0.0
    memory_s: float = 0.0
    """Of the error that both markings share."""
    has_exact_curvature: bool = False


def drive(
    truth: Truth, speed_mps: float, minutes: float, camera: Camera, generator: np.random.Generator
) -> dict[str, np.ndarray]:
    """The columns of a signal table at 25 Hz, on a winding road. `is_away` stands for the gaze."""
    steps = round(minutes * 60 / STEP_S)
    times_s = np.arange(steps) * STEP_S
    periods_s, phases = generator.uniform(40, 160, (3, 1)), generator.uniform(0, 7, (3, 1))
    curvature = 4e-4 * np.sin(2 * np.pi * times_s / periods_s + phases).sum(0)
    (y, heading, wheel), is_away = _steer(truth, speed_mps, curvature, generator)

    kept = np.exp(-STEP_S / camera.memory_s) if camera.memory_s else 0.0
    y = y + lfilter([camera.shared_m * np.sqrt(1 - kept**2)], [1, -kept], generator.normal(size=steps))
    exact = {
        "heading_rad": heading,
        "curvature_1pm": curvature,
        "steering_rad": wheel,
        "yaw_rate_radps": speed_mps * truth.gain * wheel,
    }
    read = {name: generator.normal(exact[name] + ZEROS.get(name, 0), NOISE[name]) for name in exact}
    return read | {
        "time_s": times_s,
        "speed_mps": np.full(steps, speed_mps),
        "left_line_m": generator.normal(LANE_M / 2 - y, camera.own_m),
        "right_line_m": generator.normal(-LANE_M / 2 - y, camera.own_m),
        "curvature_1pm": curvature if camera.has_exact_curvature else read["curvature_1pm"],
        "is_away": is_away,
    }


def _steer(
    truth: Truth, speed_mps: float, curvature: np.ndarray, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    rates = np.zeros((5, 5))  # of y, φ and α, by those and by u and κ
    rates[0, 1], rates[1, 2], rates[1, 4], rates[2, 3] = speed_mps, speed_mps * truth.gain, -speed_mps, 1
    a, b, g = np.split(scipy.linalg.expm(rates * STEP_S)[:3], [3, 4], axis=1)
    q = np.diag(np.multiply(truth.theta[:3], [1, speed_mps**2, 1]))
    p = scipy.linalg.solve_discrete_are(a, b, q, truth.theta[3])
    b, g = b[:, 0], g[:, 0]
    h = truth.theta[3] + b @ p @ b
    feedback, noise = -b @ p @ a / h, np.array([truth.offset_noise_m, truth.heading_noise_rad, 0])
    looks_next = _gaze_policy(a, q, p, np.diag(noise**2), *truth.theta[4:])

    steps = len(curvature)
    motor = generator.normal(-feedback[2] * curvature / truth.gain, (2 * h) ** -0.5)
    foreseen, disturbances = (
        np.outer(motor, b) + np.outer(curvature, g),
        generator.normal(0, noise, (steps, 3)),
    )
    states, away = np.empty((steps, 3)), np.empty(steps, int)
    x = belief = np.array([0, 0, curvature[0] / truth.gain])
    d, control = 0, np.outer(b, feedback)
    for step, chance in enumerate(generator.random(steps)):
        states[step], away[step] = x, d
        d = 0 if chance < looks_next[min(d, LONGEST_GLANCE_STEPS)] else d + 1
        push = control @ belief + foreseen[step]
        x = a @ x + push + disturbances[step]
        belief = a @ belief + push if d else x
    return states.T, away > 0


def _gaze_policy(
    a: np.ndarray, q: np.ndarray, p: np.ndarray, noise: np.ndarray, eyes_off: float, switch: float
) -> np.ndarray:
    """[d]: the chance that the next step is on the road, by soft value iteration."""
    errors = [np.zeros((3, 3))]
    for _ in range(LONGEST_GLANCE_STEPS + 1):  # α has no noise, so feeling the wheel tells nothing more
        errors.append(a @ errors[-1] @ a.T + noise)
    is_away = np.arange(LONGEST_GLANCE_STEPS + 1) > 0
    road = switch * is_away - np.einsum("ij,dji->d", p, errors[1:])
    reward, value = eyes_off * is_away - np.einsum("ij,dji->d", q, errors[:-1]), np.zeros(len(is_away))
    for _ in range(3000):
        away = switch * ~is_away + np.r_[value[1:], value[-1]]
        value = reward + np.logaddexp(road, away)
        value -= value[0]
    return np.exp(road - np.logaddexp(road, away))
