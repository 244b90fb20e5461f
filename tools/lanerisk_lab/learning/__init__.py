"""Cloning, GAIL, PS-GAIL and RAIL, as recipes for one training loop."""
