"""What a cycle needs and never changes: the model in compiled form, and the roll-out's memory."""

from typing import NamedTuple

from lanerisk.driver.gaze_hmm import GazeHmm, gaze_hmm_of
from lanerisk.driver.noise_scale import NoiseScaleLaw, law_of
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy
from lanerisk.estimation.ekf import Process, process_of
from lanerisk.forecast.conditional import Rollout


class CompiledModel(NamedTuple):
    process: Process
    law: NoiseScaleLaw
    gaze_hmm: GazeHmm
    policy: Policy
    rollout: Rollout


def compile_model(model: Model, policy: Policy, rollout: Rollout) -> CompiledModel:
    return CompiledModel(process_of(model), law_of(model.level), gaze_hmm_of(model), policy, rollout)
