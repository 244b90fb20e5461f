import subprocess
import sys

SCRIPT = """
import sys
from lanerisk.cli import main
from lanerisk_lab.cli import main as lab
main.new_app([]), lab.new_app([])
print(*sys.modules)
"""


def test_no_command_loads_a_large_library_before_it_runs():
    """If this fails, move the import into the command's function."""
    loaded = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True).stdout
    assert not {"aiohttp", "can", "cantools", "jax", "numba", "numpy", "zmq"} & set(loaded.split())
