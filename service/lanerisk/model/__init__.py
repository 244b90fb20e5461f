"""The mathematics: dynamics, policy, belief and roll-out. Imports nothing else of the project."""
