"""The command `lanerisk`.

Each command imports what does its work inside its function, so `--help` and a typing error load no NumPy.
"""

import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from lanerisk import cache
from lanerisk.cli.process import run_program
from lanerisk.cli.progress import AboveTheBars, progress

_NOT_COMMANDS = {"main", "options", "process", "progress"}


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("lanerisk"))
        raise typer.Exit


def _lanerisk(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """The probability that a car leaves its lane in the next seconds, from CAN and the driver's gaze."""


def new_app(asked: Sequence[str]) -> typer.Typer:
    """Only the command that was asked for is imported, so the service loads nothing of the studies."""
    from lanerisk import cli

    app = typer.Typer(callback=_lanerisk, no_args_is_help=True, add_completion=False, rich_markup_mode=None)
    app.pretty_exceptions_enable = False
    commands = [
        module.name for module in pkgutil.iter_modules(cli.__path__) if module.name not in _NOT_COMMANDS
    ]
    for name in [name for name in commands if name in asked] or commands:
        app.command(name)(getattr(import_module(f"lanerisk.cli.{name}"), name))
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are tiny, and idle threads spin
    logging.basicConfig(format="%(message)s", handlers=[AboveTheBars()])
    logging.getLogger("lanerisk").setLevel(logging.INFO)
    cache.show_compiling = lambda: progress("Compiling functions", None)
    run_program("lanerisk", lambda: new_app(sys.argv[1:2])())
