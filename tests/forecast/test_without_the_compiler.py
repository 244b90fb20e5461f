import io
import os

import pandas as pd
import pytest

import lanerisk as api
from drives import Story
from lanerisk.samples import Quantity
from support import lanerisk


@pytest.mark.slow
def test_as_plain_python_it_gives_the_same_results_so_a_debugger_can_follow(tmp_path):
    samples = pd.DataFrame(Story(2).samples(range(Quantity.GAZE))).query("time_s < 0.3")
    table = samples.pivot(index="time_s", columns="quantity", values="value")
    table.rename(columns=lambda code: Quantity(code).name.lower()).to_csv(tmp_path / "drive.csv")
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = lanerisk("replay", tmp_path / "drive.csv", "--trajectories", 10, env=environment)
    plain, compiled = (
        pd.read_csv(io.StringIO(done.stdout)),
        api.replay(tmp_path / "drive.csv", trajectories=10),
    )
    assert done.stderr == ""
    assert list(plain.p_departure) == pytest.approx(list(compiled.p_departure), abs=1e-5)
