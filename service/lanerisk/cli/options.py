"""The options that commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lanerisk.address import DEFAULT_ADDRESS
from lanerisk.config import load_config

PROFILE = "vehicle", "dbc", "bus"
ROLLOUT = "model", "trajectories", "horizon", "seed"
SERVICE = *PROFILE, *ROLLOUT, "adapt"


Force = Annotated[bool, Option("--force", help="Replace whatever file is in the way, unless it is an input.")]
Join = Annotated[
    bool, Option("--join", help="The files are one drive, and so is each folder: parts, or a log and tables.")
]


def _option(kind: Any, metavar: str | None, text: str) -> Any:
    return Annotated[kind | None, Option(metavar=metavar, help=text, show_default=False)]


_OPTIONS = {
    "vehicle": _option(list[str], "NAME|FILE", "A vehicle profile; repeat to combine.  [default: reference]"),
    "dbc": _option(list[Path], "FILE", "A DBC, ARXML, KCD or SYM file for the profile; can be repeated."),
    "bus": _option(str, "NAME", "Which of a log's buses; 1 is the first where they are numbered."),
    "model": _option(Path, "FILE", "A driver model.  [default: the shipped one]"),
    "trajectories": _option(int, "N", "Trajectories in each roll-out.  [default: 100]"),
    "horizon": _option(float, "SECONDS", "How far to look ahead.  [default: 5]"),
    "seed": _option(int, "N", "Seed of the random numbers.  [default: 0]"),
    "adapt": _option(bool, None, "Whether to learn this driver's ways while driving.  [default: adapt]"),
    "interface": _option(str, "NAME", "A python-can interface, such as socketcan or slcan."),
    "channel": _option(list[str], "NAME", "Its channel, such as can0; can be repeated."),
    "bitrate": _option(int, "BITS", "The bus's bit rate, where the interface sets it."),
    "samples": _option(
        list[str], "ADDR", "Take samples from tcp://, ipc://, udp:// or lsl://; can be repeated."
    ),
    "clock": _option(
        str, "wall|samples", "What moves the cycles; `samples` for a simulator.  [default: wall]"
    ),
    "publish": _option(str, "ADDR", f"The ZeroMQ address to publish on, such as {DEFAULT_ADDRESS}."),
    "record": _option(Path, "DIR", "Record each drive in a folder under this one."),
    "label": _option(str, "TEXT", "Ends the name of the drive's folder."),
    "record_every_frame": _option(bool, None, "Also record frames that the profile does not read."),
    "state": _option(Path, "DIR", "Keep what is learnt about the car's sensors in this folder."),
    "health": _option(Path, "FILE", "Write the health counters here, as JSON, every second."),
    "config": _option(Path, "FILE", "A TOML file that holds any of these options."),
}


def with_config(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds the named options and --config to a command, which gets them as its first argument, a Config."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def configured(config: Path | None, **arguments: Any) -> None:
            options = {name: arguments.pop(name) for name in names}
            given = {name: value for name, value in options.items() if value not in (None, [])}
            command(load_config(config, given), **arguments)

        parameters = list(inspect.signature(command).parameters.values())[1:] + [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_OPTIONS[name])
            for name in (*names, "config")
        ]
        configured.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        configured.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return configured

    return decorate
