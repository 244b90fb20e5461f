"""Writes a model file."""

from collections.abc import Iterable
from typing import Any

import msgspec

from lanerisk.driver.parameters import Model


def model_text(model: Model, notes: Iterable[str]) -> str:
    """Tables that are switched off are left out."""
    fields = msgspec.structs.fields(Model)
    content = {
        field.name: value for field in fields if (value := getattr(model, field.name)) != field.default
    }
    comments = "".join(f"# {note}\n" for note in notes)
    return comments + msgspec.toml.encode(_rounded(msgspec.to_builtins(content))).decode()


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(inner) for inner in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value
