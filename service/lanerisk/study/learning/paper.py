"""The paper's method from drives to a model: select, smooth, and learn the rewards."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lanerisk.config import Config
from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.parameters import Model, Noise, Reward, Road, Sensors
from lanerisk.errors import InputError
from lanerisk.estimation.measurements import CURVATURE_SENSOR, MEASUREMENTS, STEERING_SENSOR, YAW_RATE_SENSOR
from lanerisk.jit.decorators import Floats
from lanerisk.monitor.status import CONTRADICTED
from lanerisk.setup import Setup
from lanerisk.study.drives import Drive
from lanerisk.study.learning.forecasts import watch
from lanerisk.study.learning.ioc import FEATURES, TOLERANCE, fit_rewards
from lanerisk.study.learning.kinematics import BEND_S, USUAL_SPEED_MPS, Kinematics
from lanerisk.study.learning.likelihood import Estimate, fit_kinematics
from lanerisk.study.learning.motion import smooth_motions
from lanerisk.study.learning.segments import find_segments
from lanerisk.study.learning.snippets import Snippets, cut_snippets

USUAL_STEERING_GAIN = 1 / 64
FIRST_REWARD = Reward(0.2, 1.2, 30.0, 100.0, 0.04, -3.6)
FEWEST_SNIPPETS = 20
WIDEST_SCALE = 6.0
DOUBT_SD = 2.5


class Fit(NamedTuple):
    model: Model
    snippets: Snippets
    notes: list[str]
    """What the model rests on, and what the drives could not determine."""


def fit_paper(drives: Sequence[Drive]) -> Fit:
    segments = [segment for drive in drives for segment in find_segments(drive)]
    if not segments:
        raise InputError(
            "The drives hold no lane keeping to learn from: 5 s above 50 km/h with both markings seen, and "
            "no turn signal, lane change or hard manoeuvre near. `lanerisk check` shows each signal."
        )
    _require_agreement(drives)
    is_seen = np.mean(np.concatenate([np.isfinite(one.readings) for one in segments]), axis=0) > 0.02
    unseen = [one.noise for one, seen in zip(MEASUREMENTS, is_seen, strict=True) if not seen]
    fixed = [*unseen, *["steering_scale"] * ("steering_rad" in unseen)]
    if not is_seen[[CURVATURE_SENSOR, STEERING_SENSOR, YAW_RATE_SENSOR]].any():
        fixed += "curvature_noise_1pm", "curvature_rate_noise_1pms", "bend_lag"
    nominal_gain = drives[0].vehicle.steering_gain_1pm or USUAL_STEERING_GAIN
    estimate = fit_kinematics(segments, nominal_gain, fixed)
    if not 1 / WIDEST_SCALE < estimate.kinematics.steering_scale < WIDEST_SCALE:
        raise InputError(
            "The steering angle does not explain the car's motion. Run `lanerisk check` on the drives."
        )
    snippets = cut_snippets([*smooth_motions(segments, estimate.kinematics, nominal_gain)])
    if len(snippets.segment) < FEWEST_SNIPPETS:
        raise InputError("The drives hold under a minute of lane keeping. Record more.")

    model = _model_of(estimate.kinematics, nominal_gain, snippets, "bend_lag" not in fixed)
    if snippets.has_gaze.sum() < FEWEST_SNIPPETS:
        shipped = Setup(Config()).model
        reward = replace(model.reward, eyes_off=shipped.reward.eyes_off, switch=shipped.reward.switch)
        model = replace(model, reward=reward, gaze=shipped.gaze)
    match = fit_rewards(model, snippets)

    with_gaze = snippets.has_gaze.sum()
    minutes = sum(len(segment.speed_mps) for segment in segments) * STEP_S / 60
    notes = [
        f"Fitted to {minutes:.1f} minutes of lane keeping; {with_gaze} snippets have known gaze.",
        *_notes(model, match.mismatch, unseen),
        *_doubts(estimate, nominal_gain),
    ]
    return Fit(replace(model, reward=match.reward), snippets, notes)


def _model_of(found: Kinematics, nominal_gain: float, snippets: Snippets, sees_bends: bool) -> Model:
    steps = 100 / (float(snippets.speed_mps.mean()) * STEP_S)  # in 100 m
    bend_1pm = found.curvature_rate_noise_1pms * (BEND_S * STEP_S / 2) ** 0.5 * steps
    curvature_1pm = math.hypot(found.curvature_noise_1pm * steps**0.5, bend_1pm)
    line_m = math.hypot(found.line_m, found.shared_jitter_m, found.shared_wander_m)
    sensors = {one.noise: getattr(found, one.noise) for one in MEASUREMENTS} | {"line_m": line_m}
    return Model(
        format=1,
        steering_gain=nominal_gain / found.steering_scale,
        noise=Noise(found.offset_noise_m, found.heading_noise_rad, 0.0),
        reward=FIRST_REWARD,
        sensors=Sensors(**sensors),
        road=Road(curvature_1pm if sees_bends else Road().curvature_1pm, found.width_noise_m * steps**0.5),
    )


def _notes(model: Model, mismatch: Floats, unseen: Sequence[str]) -> Iterator[str]:
    worst = int(np.abs(mismatch).argmax())
    if (off := abs(mismatch[worst])) <= TOLERANCE:
        yield f"The rewards match every feature within {TOLERANCE:.0%}."
    else:
        yield f"No rewards match every feature within {TOLERANCE:.0%}: {FEATURES[worst]} is {off:.1%} off."
    if model.gaze:
        yield (
            "reward.eyes_off, reward.switch and [gaze] are the shipped model's: the drives have under a "
            "minute of gaze."
        )
    if "steering_rad" in unseen:
        yield (
            "steering_gain is fixed, not fitted: the drives have no steering angle. The costs of steering "
            "hold for that gain."
        )
    elif {"yaw_rate_radps", "curvature_1pm", "heading_rad"} <= {*unseen}:
        yield "With only the wheel and the markings, a winding road can make steering_gain a tenth too high."
    yield "noise.steering_rad is fixed at 0: without a measured steering rate it is the policy's noise."
    if unseen:
        yield f"The drives lack these sensors, whose noise keeps its default: {', '.join(unseen)}."


def _doubts(estimate: Estimate, nominal_gain: float) -> Iterator[str]:
    """Names what the readings leave open, by the rewards for which each likely feedback would be optimal."""
    draws = Kinematics(*np.transpose(estimate.draws))
    scale, weight = draws.steering_scale, draws.motor_noise_radps**-2
    lateral = (draws.heading_feedback / USUAL_SPEED_MPS) ** 2 - (
        2 * draws.offset_feedback * draws.steering_feedback / (nominal_gain * USUAL_SPEED_MPS**2)
    )
    implied = {  # each up to a constant, from the return-difference identity of the continuous-time LQR
        "steering_gain": (scale, 0.05),
        "reward.offset": (weight * draws.offset_feedback**2, 0.25),
        "reward.lateral_speed": (weight * lateral, 0.25),
        "reward.steering_rate": (weight / scale**2, 0.25),
    }
    for name, (values, limit) in implied.items():
        if DOUBT_SD * np.std(values) > limit * abs(np.mean(values)):
            yield f"These drives and sensors do not determine {name} within {limit:.0%}."


def _require_agreement(drives: Sequence[Drive]) -> None:
    plain = Model(1, USUAL_STEERING_GAIN, Noise(0.002, 5e-4, 0.0), FIRST_REWARD)
    for drive, outcomes in zip(drives, watch(plain, drives), strict=True):
        if np.mean(outcomes["status_flags"] & CONTRADICTED != 0) > 0.2:
            raise InputError(
                f"{drive.name}: its sensors contradict each other, as after a flipped sign or a wrong unit. "
                "`lanerisk check` names the line of the profile to change."
            )
