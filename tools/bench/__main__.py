"""Prints every speed figure beside its baseline. Arguments name the modules to run."""

import os
import sys
from importlib import import_module

from rich.console import Console
from rich.table import Table

USUAL = (
    "start",
    "estimator",
    "api",
    "live",
    "bridge",
    "logs",
    "tables",
    "evaluation",
    "fitting",
    "display",
    "report",
    "study",
    "lab",
)

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed copy has its bytecode, as the baselines do
for name in sys.argv[1:] or USUAL:
    table = Table("Measure", "Ours", "Baseline", "Ratio", "Target", "Met", title=name, title_justify="left")
    for *cells, met in import_module(f"bench.{name}").figures():
        table.add_row(*cells, {True: "yes", False: "NO", None: ""}[met])
    Console(markup=False, width=None if sys.stdout.isatty() else 160).print(table)
