"""Brings the content of an older model file to the present format."""

from typing import Any

SHARED_LINE_M = 0.02
"""Format 1 had no error that both markings share. This is a usual camera's, and the drive corrects it."""
_LEARNING_KEYS = "sway_weight", "turning_weight", "driver_spread"
_RETIRED_KEYS = *_LEARNING_KEYS, "sway_memory_s", "turning_memory_s", "usual_error"
_PREFERENCE_KEYS = {"offset_m": "preference_m", "memory_s": "preference_memory_s"}


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """A model of format 1 that learnt its driver in any way gets a bank, centred on its own reward."""
    level, preference, sensors = (content.get(table, {}) for table in ("level", "preference", "sensors"))
    if content.get("format") != 1 or not all(isinstance(one, dict) for one in (level, preference, sensors)):
        return content
    new = {key: value for key, value in content.items() if key != "preference"} | {"format": 2}
    new["level"] = {key: value for key, value in level.items() if key not in _RETIRED_KEYS}
    if preference.get("offset_m") or any(level.get(key) for key in _LEARNING_KEYS):
        new["bank"] = {_PREFERENCE_KEYS.get(key, key): value for key, value in preference.items()}
        new["sensors"] = {"shared_line_m": SHARED_LINE_M} | sensors
    return new
