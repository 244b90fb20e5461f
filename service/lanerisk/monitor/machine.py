"""What a cycle needs and never changes: the model in compiled form, and the roll-out's memory."""

from typing import NamedTuple

from lanerisk.model.belief import Process, process_of
from lanerisk.model.level import LevelLaw, law_of
from lanerisk.model.modes import Habits, habits_of
from lanerisk.model.parameters import Model
from lanerisk.model.policy import Policy
from lanerisk.model.rollout import Rollout


class Machine(NamedTuple):
    process: Process
    law: LevelLaw
    habits: Habits
    policy: Policy
    rollout: Rollout


def new_machine(model: Model, policy: Policy, rollout: Rollout) -> Machine:
    return Machine(process_of(model), law_of(model.level), habits_of(model), policy, rollout)
