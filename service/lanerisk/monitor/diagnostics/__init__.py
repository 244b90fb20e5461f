"""Sensor diagnostics: timeouts, frozen and stuck signals, plausibility checks and fault isolation."""
