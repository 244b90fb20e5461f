"""TOML files that users edit: configs, models and profiles."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from lanerisk.errors import InputError
from lanerisk.inputs.text import did_you_mean


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Look for a non-breaking space, which pasting leaves." * ("\xa0" in text)
        raise InputError(f"{path} is not valid TOML: {error}. Mend it.{hint}") from error


def convert[Shape: msgspec.Struct](
    content: dict[str, Any],
    shape: type[Shape],
    source: str,
    dec_hook: Callable[[type, Any], Any] | None = None,
) -> Shape:
    try:
        return msgspec.convert(content, shape, dec_hook=dec_hook)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).removesuffix("`").partition(" - at `$.")
        if unknown := re.search(r"unknown field `([^`]*)", cause):
            known = msgspec.json.schema_components([shape], schema_hook=lambda _: {"type": "string"})[1]
            names = {name for table in known.values() for name in table.get("properties", ())} - {unknown[1]}
            remedy = did_you_mean(unknown[1], names) or " Remove it, or move it to its table."
            cause = f"there is no key `{unknown[1]}` here.{remedy}"
        elif missing := re.search(r"required field `([^`]*)", cause):
            cause = f"`{missing[1]}` is missing. Add it."
        else:
            cause = f"{str(error).partition(' - at `')[0].rstrip('.')}. Change that value."
        raise InputError(f"{source}{f', at `{key}`' if key else ''}: {cause}") from error
