"""The paper's method from drives to a model: select, smooth, and learn the rewards."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.parameters import Model, Noise, Reward, Road, Sensors
from lanerisk.errors import InputError
from lanerisk.estimation.measurements import STEERING_SENSOR
from lanerisk.monitor.status import CONTRADICTED
from lanerisk.study.drives import Drive
from lanerisk.study.learning.em import fit_kinematics
from lanerisk.study.learning.forecasts import watch
from lanerisk.study.learning.ioc import FEATURES, TOLERANCE, fit_rewards
from lanerisk.study.learning.kinematics import KAPPA, PHI, WIDTH, Y
from lanerisk.study.learning.segments import find_segments
from lanerisk.study.learning.snippets import Snippets, cut_snippets

USUAL_STEERING_GAIN = 1 / 64
FIRST_REWARD = Reward(0.2, 1.2, 30.0, 100.0, 0.04, -3.6)
FEWEST_SNIPPETS = 20
WIDEST_SCALE = 6.0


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
    seen = np.mean(np.concatenate([np.isfinite(segment.readings) for segment in segments]), axis=0) > 0.02
    nominal_gain = drives[0].vehicle.steering_gain_1pm or USUAL_STEERING_GAIN
    kinematics, motions = fit_kinematics(segments, nominal_gain, seen[STEERING_SENSOR])
    if not 1 / WIDEST_SCALE < kinematics.steering_scale < WIDEST_SCALE:
        raise InputError(
            "The steering angle does not explain the car's motion. Run `lanerisk check` on the drives."
        )
    snippets = cut_snippets(motions)
    if snippets is None or len(snippets.segment) < FEWEST_SNIPPETS:
        raise InputError(
            "The drives hold under a minute of lane keeping with known gaze. Record more, with gaze."
        )

    shock_sd, sensor_sd = kinematics.shock_sd.tolist(), kinematics.sensor_sd.tolist()
    steps_per_100_m = 100 / (float(snippets.speed_mps.mean()) * STEP_S)
    model = Model(
        format=1,
        steering_gain=float(kinematics.steering_gain),
        noise=Noise(shock_sd[Y], shock_sd[PHI], 0.0),
        reward=FIRST_REWARD,
        sensors=Sensors((sensor_sd[0] + sensor_sd[1]) / 2, *sensor_sd[2:]),
        road=Road(shock_sd[KAPPA] * steps_per_100_m**0.5, shock_sd[WIDTH] * steps_per_100_m**0.5),
    )
    match = fit_rewards(model, snippets)

    minutes = sum(len(segment.speed_mps) for segment in segments) * STEP_S / 60
    notes = [
        f"Fitted to {minutes:.1f} minutes of lane keeping; {len(snippets.segment)} snippets have known gaze."
    ]
    worst = int(np.abs(match.mismatch).argmax())
    if (mismatch := abs(match.mismatch[worst])) <= TOLERANCE:
        notes.append(f"The rewards match every feature within {TOLERANCE:.0%}.")
    else:
        notes.append(
            f"No rewards match every feature within {TOLERANCE:.0%}: {FEATURES[worst]} is {mismatch:.1%} off."
        )
    if not seen[STEERING_SENSOR]:
        notes.append("steering_gain is fixed, not fitted: the drives have no steering angle.")
    notes.append(
        "noise.steering_rad is fixed at 0: without a measured steering rate it is part of the policy's noise."
    )
    if unseen := [
        name for name, is_seen in zip(Sensors.__struct_fields__, seen[1:], strict=False) if not is_seen
    ]:
        notes.append(f"The drives lack these sensors, whose noise keeps its default: {', '.join(unseen)}.")
    return Fit(msgspec.structs.replace(model, reward=match.reward), snippets, notes)


def _require_agreement(drives: Sequence[Drive]) -> None:
    plain = Model(1, USUAL_STEERING_GAIN, Noise(0.002, 5e-4, 0.0), FIRST_REWARD)
    for drive, outcomes in zip(drives, watch(plain, drives), strict=True):
        if np.mean(outcomes["status_flags"] & CONTRADICTED != 0) > 0.2:
            raise InputError(
                f"{drive.name}: its sensors contradict each other, as after a flipped sign or a wrong unit. "
                "`lanerisk check` names the line of the profile to change."
            )
