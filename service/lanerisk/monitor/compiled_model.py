"""What a cycle needs and never changes: the model in compiled form, and the roll-out's memory."""

from typing import NamedTuple

from lanerisk.driver.bank import Bank, new_bank
from lanerisk.driver.gaze_hmm import GazeHmm, gaze_hmm_of
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy
from lanerisk.estimation.ekf import Process, process_of
from lanerisk.forecast.conditional import Rollout


class CompiledModel(NamedTuple):
    process: Process
    bank: Bank
    gaze_hmm: GazeHmm
    policy: Policy
    rollout: Rollout


def compile_model(model: Model, policy: Policy, rollout: Rollout) -> CompiledModel:
    return CompiledModel(process_of(model), new_bank(model), gaze_hmm_of(model), policy, rollout)
