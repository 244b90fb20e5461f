import errno
import gzip
import os
import stat
from pathlib import Path

import pytest

from lanerisk.errors import InputError
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import CAN_LOG, MODEL, starting_with, table_of, with_checksum

OURS = starting_with("one of ours", b"ours")


@pytest.fixture(autouse=True, params=["O_TMPFILE", "as on NFS"])
def folder(request, tmp_path, monkeypatch):
    def unsupported(*_, **__):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    if request.param == "as on NFS":
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)  # which cannot be opened for writing
        monkeypatch.setattr(os, "link", unsupported)
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def make(name, text="ours", mode=0o644):
    (path := Path(name)).parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def write(name, *inputs, kind=OURS, text="ours, new", force=False):
    with Outputs(inputs, force=force).text(Path(name), kind) as file:
        file.write(text)
    return Path(name)


def mode_of(name):
    return stat.S_IMODE(Path(name).stat().st_mode)


def test_a_failed_write_leaves_the_old_file_and_no_part_ever_shows():
    def fail_halfway():
        with Outputs().text(make("out"), OURS) as file:
            print("new", file=file, flush=True)
            assert list(Path().iterdir()) == [Path("out")]
            raise InputError

    with pytest.raises(InputError):
        fail_halfway()
    assert [one.read_text() for one in Path().iterdir()] == ["ours"]


def test_no_name_for_an_input_is_written_even_by_force():
    source = make("in/a.log")
    Path("soft").symlink_to(source)
    Path("dir").symlink_to("in")
    for name in "in/a.log", "soft", "dir/a.log", "in/../in/a.log", "new/../in/a.log":
        with pytest.raises(InputError, match="also an input"):
            write(name, source, force=True)
    assert source.read_text() == "ours"


def test_only_our_own_kind_or_an_empty_file_is_replaced_without_force():
    assert write(make("empty", ""), kind=CAN_LOG).read_text() == "ours, new"
    assert gzip.decompress(write(write("twice.gz"), text="ours, 2").read_bytes()) == b"ours, 2"
    for kind in OURS, CAN_LOG:
        with pytest.raises(InputError, match="--force"):
            write(make("theirs", "notes"), kind=kind)
        assert write("theirs", kind=kind, force=True).read_text() == "ours, new"


def test_a_file_that_takes_the_name_meanwhile_is_kept():
    with pytest.raises(InputError, match="would be lost"), Outputs().text(Path("out"), OURS):
        make("out", "notes")
    assert Path("out").read_text() == "notes"


def test_a_result_that_a_user_has_worked_on_is_no_longer_ours():
    fitted, table = with_checksum("# Café\ngain = 0.5\n"), table_of("a table", "abcde")
    assert MODEL.is_in(make("model", fitted))
    assert not MODEL.is_in(make("model", fitted.replace("0.5", "0.6")))
    assert not MODEL.is_in(make("model", fitted + "[gaze]\n"))
    assert table.is_in(make("table", "a,b,c,d\n"))
    assert not table.is_in(make("table", "a,b,c,d,e,my_rating\n"))


def test_links_pipes_and_descriptors_are_written_through():
    Path("link").symlink_to(make("elsewhere/out"))
    assert write("link").is_symlink()
    assert Path("elsewhere/out").read_text() == "ours, new"
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write("pipe", kind=CAN_LOG)
        assert reader.read() == "ours, new"
    with make("appended", "earlier; ").open("a") as file:
        write(f"/dev/fd/{file.fileno()}")
    assert Path("appended").read_text() == "earlier; ours, new"


@pytest.mark.parametrize(
    ("inputs", "old", "expected"),
    [
        ([0o644], None, 0o644),
        ([0o444], None, 0o644),
        ([0o644, 0o400], None, 0o600),
        ([0o640], None, 0o640),
        ([0o644], 0o600, 0o600),
        ([0o644], 0o664, 0o664),
        ([0o600], 0o666, 0o600),
    ],
)
def test_a_result_is_no_more_readable_than_its_inputs_or_what_it_replaces(inputs, old, expected):
    if old:
        make("out", mode=old)
    assert mode_of(write("out", *(make(f"in{mode}", mode=mode) for mode in inputs))) == expected


def test_privacy_that_a_folder_gives_is_kept_and_given_to_new_folders():
    source = make("private/a.log")
    source.parent.chmod(0o700)
    assert mode_of(write("private/out", source)) == 0o644
    assert [*map(mode_of, (write("new/tables/out", source), "new/tables", "new"))] == [0o600, 0o700, 0o700]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")
def test_what_one_group_may_read_is_not_opened_to_another():
    os.chown(source := make("in", mode=0o640), -1, 4242)
    assert mode_of(write("out", source)) == 0o600
    os.chown(make("shared", mode=0o640), -1, 4242)
    assert (mode_of(write("shared", source)), Path("shared").stat().st_gid) == (0o640, 4242)
