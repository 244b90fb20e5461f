import os
import signal
import subprocess
import sys

import pytest

BATCH = """
import os, time
from pathlib import Path
from lanerisk.cli.process import run_program
from lanerisk.outputs.atomic import atomic_file
from lanerisk.study.fleet.pool import run_in_processes

def work(task):
    if task == "die":
        os._exit(1)
    if task == "hang":
        with atomic_file(Path("out", "risk.csv").absolute(), []):
            os.write(1, b"writing\\n")
            time.sleep(60)
    return task

if __name__ == "__main__":
    import sys
    run_program("batch", lambda: print(sorted(run_in_processes(work, sys.argv[1:], 2))))
"""


def start(folder, *tasks, **options):
    (folder / "batch.py").write_text(BATCH)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([sys.executable, "batch.py", *tasks], cwd=folder, process_group=0, **options)


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)]
)
def test_a_batch_that_is_ended_leaves_no_worker_part_or_traceback(tmp_path, send, number):
    with start(tmp_path, "hang", "hang", "hang") as batch:
        assert batch.stdout.readline() == batch.stdout.readline() == "writing\n"
        send(batch.pid, number)
        assert batch.communicate(timeout=30) == ("", "")  # the pipes end only with the last worker
    assert batch.returncode == (130 if number == signal.SIGINT else -number)
    assert not list((tmp_path / "out").iterdir())


def test_a_worker_that_dies_costs_only_its_own_task(tmp_path):
    printed, _ = start(tmp_path, "a", "die", "b", "c").communicate()
    assert printed == "[(0, 'a'), (1, None), (2, 'b'), (3, 'c')]\n"


def test_a_full_disk_behind_standard_output_is_named_and_a_closed_pipe_is_not(tmp_path):
    with os.fdopen(os.open("/dev/full", os.O_WRONLY), "w") as full:
        batch = start(tmp_path, stdout=full)
    assert batch.communicate()[1] == "batch: Standard output cannot be written: No space left on device.\n"
    reader, writer = os.pipe()
    os.close(reader)
    batch = start(tmp_path, stdout=writer)
    os.close(writer)
    assert (batch.communicate()[1], batch.returncode) == ("", 1)
