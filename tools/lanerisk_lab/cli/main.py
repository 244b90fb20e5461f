"""Starts `lanerisk-lab`, or says what it lacks."""

import functools
import logging
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import typer

from lanerisk.cache import cache_folder
from lanerisk.cli.process import run_program

COMMANDS = "train", "evaluate", "study", "export"

Command = Callable[..., None]


def new_app(
    asked: Sequence[str], wrap: Callable[[Command], Command] = lambda command: command
) -> typer.Typer:
    """Only the command that was asked for is imported."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
    app.pretty_exceptions_enable = False
    app.callback(help="Drivers that imitate US-101 traffic, tested on roads they never saw.")(lambda: None)
    for name in [name for name in COMMANDS if name in asked] or COMMANDS:
        app.command(name)(wrap(getattr(import_module(f"lanerisk_lab.cli.{name}"), name)))
    return app


def _with_jax(command: Command) -> Command:
    """JAX takes a second to import, so that waits until the arguments have been accepted."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        _set_up_jax()
        command(**arguments)

    return run


def _set_up_jax() -> None:
    import jax

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # its one queue would serialise our threads
    jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "lab"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.3)


def main() -> None:
    run_program("lanerisk-lab", _run_command)


def _run_command() -> None:
    if not all(map(find_spec, ("jax", "optax", "pandas"))):
        sys.exit("lanerisk-lab needs the extra `lab`. In the project's folder, run: pip install '.[lab]'")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("lanerisk_lab").setLevel(logging.INFO)
    new_app(sys.argv[1:2], _with_jax)()
