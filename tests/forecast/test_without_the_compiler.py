import io
import os

import pandas as pd
import pytest

import lanerisk as api
from support import KNOWN_MODEL, lanerisk


@pytest.mark.slow
def test_as_plain_python_it_gives_the_same_results_so_a_debugger_can_follow(tmp_path):
    log = tmp_path / "drive.log"
    lanerisk("simulate", "--minutes", 0.1, "--model", KNOWN_MODEL, "--out", log)
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:70]))
    done = lanerisk("replay", log, "--trajectories", 10, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    plain, compiled = pd.read_csv(io.StringIO(done.stdout)), api.replay(log, trajectories=10)
    assert done.stderr == ""
    assert list(plain.p_departure[3:]) == pytest.approx(list(compiled.p_departure[3:]), abs=1e-5)
    assert len(plain) > 5
