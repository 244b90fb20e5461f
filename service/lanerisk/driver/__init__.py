"""The driver model: its parameters, state, dynamics, policy and gaze."""
