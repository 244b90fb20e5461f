import re
import shutil
import threading

import can
import pytest

from can_logs import speed_frames
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.samples import Quantity
from lanerisk.study.check.traffic import Live
from lanerisk.study.check.verdict import judge
from support import KNOWN_MODEL, ROOT, lanerisk


def test_a_new_car_from_its_dbc_to_a_profile_that_passes(tmp_path):
    """This car counts its steering to the right, and its DBC calls km/h m/s."""
    dbc = (
        (ROOT / "dbc" / "lanerisk.dbc").read_text().replace("(0.025,0)", "(-0.025,0)").replace("km/h", "m/s")
    )
    (tmp_path / "car.dbc").write_text(re.sub(r"(BO_ \d+ )", r"\1CAR_", dbc))
    shutil.copy(KNOWN_MODEL, tmp_path)
    lanerisk("simulate", "--minutes", 2, "--model", "model.toml", "--out", "drive.log", cwd=tmp_path)
    lanerisk("check", "drive.log", "--dbc", "car.dbc", "--out", "car.toml", cwd=tmp_path)

    draft = (tmp_path / "car.toml").read_text()
    assert re.findall(r"^(scale = .*|unit = \S*)", draft, re.MULTILINE) == ['unit = "km/h"', "scale = -1"]

    (tmp_path / "car.toml").write_text(re.sub(r"(?m)^(scale|unit) = .*\n", "", draft))
    found = lanerisk("check", "drive.log", "--vehicle", "car.toml", cwd=tmp_path, status=1).stdout
    changes = re.findall(r"Change +car\.toml, line (\d+): under (\S+), set (.*)", found)
    assert [change[1:] for change in changes] == [("[steering]", "scale = -1"), ("[speed]", 'unit = "km/h"')]
    lines = (tmp_path / "car.toml").read_text().split("\n")
    for number, table, setting in changes:
        assert lines[int(number) - 1] == table
        lines[int(number) - 1] += f"\n{setting}"
    (tmp_path / "car.toml").write_text("\n".join(lines))
    assert lanerisk("check", "drive.log", "--vehicle", "car.toml", cwd=tmp_path).stdout.endswith(
        "Fit to use.\n"
    )


def test_a_live_bus():
    stopping = threading.Event()

    def send():
        with can.Bus("check", "virtual") as bus:
            while not stopping.wait(0.02):
                bus.send(speed_frames([90])[0])

    traffic = Live(Config(interface="virtual", channel=("check",)), 1.0)
    threading.Thread(target=send).start()
    try:
        verdict = judge(traffic, load_profile([]), lambda _: None)
        with pytest.raises(InputError, match="bus check has 0x100"):
            judge(
                Live(Config(interface="virtual", channel=("check",)), 0.5), load_profile(["mobileye"]), float
            )
    finally:
        stopping.set()
    assert verdict.survey.tallies[Quantity.SPEED_MPS].highest == pytest.approx(25)
    assert [problem.seen[0].partition(",")[0] for problem in verdict.problems] == ["no lane marking arrives"]
