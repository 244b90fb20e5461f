import pytest

from live.rig import Rig
from support import KNOWN_MODEL, lanerisk


@pytest.fixture(scope="session")
def drive_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulated") / "drive.log"
    lanerisk("simulate", "--model", KNOWN_MODEL, "--minutes", 3, "--seed", 4, "--out", path)
    return path


@pytest.fixture
def rig(tmp_path, drive_log):
    with Rig(tmp_path, drive_log) as rig:
        yield rig
