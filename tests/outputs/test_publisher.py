import socket

import pytest

from lanerisk.errors import InputError
from lanerisk.outputs.publisher import Publisher


@pytest.fixture(autouse=True)
def _short_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("address", ["tcp://localhost:*", "ipc://risk"])
def test_an_address_serves_one_publisher_at_a_time(address):
    with Publisher(address) as first, pytest.raises(InputError, match="already running"):
        Publisher(first.address)
    Publisher(first.address).close()


def test_the_socket_file_of_a_killed_service_is_taken_over():
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind("risk")
    with Publisher("ipc://risk") as publisher:
        assert publisher.address == "ipc://risk"


def test_a_file_at_the_path_is_not_deleted(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        Publisher("ipc://notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_an_address_without_its_scheme_gets_an_example():
    with pytest.raises(InputError, match="such as tcp://"):
        Publisher("127.0.0.1:5557")
