"""Drives that never happened: a road, a driver, and the sensors that watch them."""
