"""What the car and the wheel did in each segment, smoothed with hindsight."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lanerisk.driver.state import HEADING_ERROR, OFFSET_ERROR, STEERING
from lanerisk.jit.decorators import Floats
from lanerisk.study.learning.kinematics import CURVATURE, LANE_WIDTH, Kinematics, motion_of_state
from lanerisk.study.learning.likelihood import Recordings
from lanerisk.study.learning.rts import smooth
from lanerisk.study.learning.segments import Segment


class Motion(NamedTuple):
    speed_mps: Floats
    eyes_off_steps: Floats
    curvature_1pm: Floats
    width_m: Floats
    means: Floats
    """[step]: y, φ, α beyond what the bend needs, and the steering rate."""
    covariances: Floats
    gaps: Floats
    """[step]: how far y and φ have been disturbed since the driver last saw them."""
    bend_response: Floats
    """[step]: the part of `means` that comes of lagging behind the bends, which no reward explains."""


def smooth_motions(
    segments: Sequence[Segment], kinematics: Kinematics, nominal_gain: float
) -> Iterator[Motion]:
    recordings = Recordings(segments, nominal_gain)
    system, units = recordings.system(kinematics), np.repeat([1, kinematics.steering_scale], 2)[:, None]
    for segment, seen in zip(segments, recordings.observations, strict=True):
        means, covariances = smooth(system, seen)
        to_motion = units * motion_of_state(kinematics, segment.speed_mps)
        response = np.zeros((len(means), 3))
        response[1:, STEERING] = -kinematics.bend_lag * np.diff(means[:, CURVATURE]) / nominal_gain
        for move, now, then in zip(system.moves[seen.regimes, :3, :3], response, response[1:], strict=False):
            then += move.dot(now)
        yield Motion(
            segment.speed_mps,
            segment.eyes_off_steps,
            means[:, CURVATURE].copy(),
            means[:, LANE_WIDTH].copy(),
            np.matvec(to_motion, means),
            to_motion @ covariances @ to_motion.mT,
            means[:, [OFFSET_ERROR, HEADING_ERROR]],
            np.matvec(to_motion[..., :3], response),
        )
