import pytest

import lanerisk
from support import in_process


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "drive.log"
    in_process("simulate", "--minutes", 0.17, "--seed", 2, "--out", path)
    return path


@pytest.fixture
def signals(log):
    return lanerisk.decode(log)
