"""Buses, logs and signal tables in; samples out."""
