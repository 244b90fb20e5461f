"""Runs inside the emulator: the commands that it is given, and then saves the machine code of the cycle."""

import gc
import json
import platform
import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from lanerisk.cli.main import new_app

for command in json.loads(sys.argv[1]):
    new_app(command[:1])(command, standalone_mode=False)

kernels = [one for one in gc.get_objects() if isinstance(one, Dispatcher)]
cycles = [kernel for kernel in kernels if kernel.py_func.__module__.startswith("lanerisk.monitor")]
Path("cycle.s").write_text("".join(text for kernel in cycles for text in kernel.inspect_asm().values()))
Path("machine").write_text(platform.machine())
