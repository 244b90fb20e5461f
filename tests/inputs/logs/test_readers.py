"""Our readers against python-can's on clean files, and against the truth on what python-can cannot write."""

import gzip

import can
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from can_logs import START_S, data_frames, speed_frames, speeds_kmh, write_log
from lanerisk.errors import InputError
from lanerisk.inputs import recording
from lanerisk.inputs.frames import FD_LENGTHS

FORMATS = "log", "asc", "blf", "trc", "csv", "mf4"


@st.composite
def traffic(draw, lengths):
    messages, time_s = [], START_S
    for index in range(draw(st.integers(1, 12))):
        time_s += draw(st.integers(1, 5000)) / 1000
        is_extended, length = draw(st.booleans()), draw(st.sampled_from(lengths))
        is_remote = index > 0 and len(lengths) > 9 and length <= 8 and draw(st.booleans())
        messages.append(
            can.Message(
                timestamp=time_s,
                arbitration_id=draw(st.integers(0, 0x1FFF_FFFF if is_extended else 0x7FF)),
                is_extended_id=is_extended,
                is_fd=length > 8,
                is_remote_frame=is_remote,
                data=None if is_remote else draw(st.binary(min_size=length, max_size=length)),
                channel=draw(st.integers(0, 11)),
            )
        )
    return messages


@pytest.mark.parametrize("suffix", FORMATS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(data=st.data())
def test_a_clean_file_reads_as_python_can_reads_it(tmp_path_factory, suffix, data):
    messages = data.draw(traffic(FD_LENGTHS[:9] if suffix == "trc" else FD_LENGTHS))
    path = write_log(tmp_path_factory.mktemp("clean") / f"drive.{suffix}", messages)
    with can.LogReader(path) as reader:
        theirs = [message for message in reader if not message.is_remote_frame]
    ours = data_frames(path)
    assert [frame[2:] for frame in ours] == [(m.arbitration_id, m.is_extended_id, m.data) for m in theirs]
    since_first_s = [message.timestamp - theirs[0].timestamp for message in theirs]
    assert [frame[0] - ours[0][0] for frame in ours] == pytest.approx(since_first_s, abs=2e-6)


@pytest.mark.parametrize("suffix", FORMATS)
def test_gzip_and_the_file_name_change_nothing(tmp_path, suffix):
    path = write_log(tmp_path / f"drive.{suffix}", speed_frames([80, 81, 82]))
    (tmp_path / "packed.bin").write_bytes(gzip.compress(path.read_bytes()))
    assert speeds_kmh(path) == speeds_kmh(tmp_path / "packed.bin") == [80, 81, 82]


@pytest.mark.parametrize("suffix", ["asc", "blf", "trc", "mf4"])
def test_the_first_numbered_bus_is_1(tmp_path, suffix):
    frames = speed_frames([80, 81]) + speed_frames([10, 11], START_S + 0.1, channel=1)
    path = write_log(tmp_path / f"two.{suffix}", frames)
    assert (speeds_kmh(path, bus="1"), speeds_kmh(path, bus="2")) == ([80, 81], [10, 11])


@pytest.mark.parametrize("suffix", FORMATS[:-1])
def test_the_size_of_a_block_changes_nothing(tmp_path, monkeypatch, suffix):
    path = write_log(tmp_path / f"drive.{suffix}", speed_frames([0, 2.56, 81] * 200))
    whole = data_frames(path)
    monkeypatch.setattr(recording, "BLOCK_BYTES", 1031)
    assert data_frames(path) == whole
    assert len(whole) == 600


ASC = "date Tue Mar 5 09:30:00.000 am 2024\nbase hex  timestamps absolute\n"
DIALECTS = {
    "candump console": " (1.500000)  can0  100   [2]  40 1F   '@.'\n",
    "candump -x": " (1.500000)  can0  RX - -  100   [2]  40 1F\n",
    "candump -tA": " (1970-01-01 00:00:01.500000)  can0  100   [2]  40 1F\n",
    "candump FD": "(1.500000) can0 100##1401F\n",
    "candump from Windows": "\ufeff# a note\r\n\r\n(1.500000) can0 100#401f\r\n",
    "ASC with events": ASC + " 0.1 1  Statistic: D 0 R 0\n 0.2 CAN 1 Status:chip status error active\n"
    " 0.3 1  100  TxRq  d 2 00 00\n 1.5 1  100  Rx  d 2 40 1F  Length = 1 BitCount = 9 ID = 256\n",
    "ASC with names": ASC + " 1.5 1  SPEED  Rx  d 2 40 1F  Length = 1 BitCount = 9 ID = 256\n",
    "ASC FD with a name": ASC + " 1.5 CANFD  1 Rx  100  SPEED  1 0 2  2 40 1F  0 0 3000 0 0 0 0 0\n",
    "ASC relative to an event": ASC.replace("absolute", "relative")
    + " 1.0 1  ErrorFrame\n 0.5 1 100 Rx d 2 40 1F\n",
    "ASC with no header": " 1.500000 1  100  Rx  d 2 40 1F\n",
    "TRC 1.0": ";##\n     1)  1500  0100  2  40 1F\n",
    "TRC 1.1": ";$FILEVERSION=1.1\n  1)  1.0  Warng  FFFFFFFF  4  00 00 00 08  BUSHEAVY\n"
    "  2)  1500.0  Rx  0100  2  40 1F\n",
    "TRC 1.3": ";$FILEVERSION=1.3\n  1)  1500.000 1  Rx  0100 -  2  40 1F\n",
    "TRC 2.0": ";$FILEVERSION=2.0\n  1  9.000 ST  Rx  00 00 00 08\n  2  1500.000 DT  0100 Rx 2  40 1F\n",
    "python-can": "timestamp,arbitration_id,extended,remote,error,dlc,data\n1e-05,0x0,1,0,1,0,\n"
    "15.0e-01,0x100,0,0,0,2,QB8=\n",
    "cabana": "time,addr,bus,data\n1.500,0x100,0,0x401F\n",
    "candump -c": " \x1b[1m\x1b[31m(1.500000)  can0  100   [2]  40 1F\x1b[0m\n",
    "candump -S -8": " (1.500000)  can0  100   {2}  1F`40   `.@`\n",
    "candump -i": " (1.500000)  can0  100   [2]  01000000 00011111\n",
    "candump -e": " (1.4)  can0  20000040   [0]  ERRORFRAME\n\tbus-off\n (1.5)  can0  100   [2]  40 1F\n",
    "candump with CAN XL": "(1.3) can0 00100#81:00:12345678#1122\n(1.5) can0 100#401F\n"
    " (1.6)  can0  100 [0002] (00|81:00:12345678) 11 22\n",
    "ASC with a name like an ID": ASC + " 1.5 1  A1  Rx  d 2 40 1F  Length = 1 BitCount = 9 ID = 256\n",
    "BUSMASTER decimal": "***BUSMASTER Ver 3.2.2***\n***DEC***\n00:00:01:5000 Rx 1 0256 s 2 064 031\n",
    "BUSMASTER relative": "***BUSMASTER Ver 3.2.2***\n***RELATIVE MODE***\n00:00:01:0000 Tx 1 0x100 sr 2 \n"
    "00:00:00:5000 Rx 1 0x100 s 2 40 1F \n",
    "BUSMASTER from SavvyCAN": "***BUSMASTER Ver 3.2.0***\n***START DATE AND TIME ***\n"
    "00:00:01:500 Rx 1 0x100 s 2 40 1F \n",
    "CANedge": "TimestampEpoch;BusChannel;ID;IDE;DLC;DataLength;Dir;EDL;BRS;ESI;RTR;DataBytes\n"
    "1.4;1;100;0;2;2;0;0;0;0;1;\n1.500000;1;100;0;2;2;0;0;0;0;0;401F\n",
    "CRTD": "1.000 CXX Info Type:crtd\n1.2 1CER TX_Fail T11 100 00 00\n1.500 R11 00000100 40 1f \n",
    "SavvyCAN from a spreadsheet": 'Drive 1;;\n"Time Stamp";ID;Extended;Dir;Bus;LEN;D1;D2\n;;;\n'
    '1500000;"100";FALSE;Rx;0;2;40;1F\n',
    "cabana in another order": "bus,data,addr,time\n0,401f,256,1.5\n",
    "early cabana": "time,addr,bus,data\n1.5,256,0,401f\n",
    "early SavvyCAN": "Time Stamp,ID,Extended,Bus,LEN,D1,D2\n1500000,0x100,false,0,2,40,1F\n",
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_the_same_frame(tmp_path, caplog, dialect):
    path = tmp_path / "drive"
    path.write_text(DIALECTS[dialect])
    assert [(frame[0], *frame[2:]) for frame in data_frames(path)] == [(1.5, 0x100, False, b"\x40\x1f")]
    assert speeds_kmh(path) == [80]
    assert "damaged" not in caplog.text


def cl2000(start, time_format, *times):
    header = (
        f'# Time: {start}\n# Value separator: ";"\n# Time format: {time_format}\nTimestamp;Type;ID;Data\n'
    )
    return header + "".join(f"{time};0;7b;0820\n" for time in times)


SAVVYCAN = "Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4,D5,D6,D7,D8\n"


@pytest.mark.parametrize(
    "content",
    [
        "(1.5) can0 7B#0820\n",
        " (1.5)  can0  7B   [2]  8 20\n",
        ASC + " 1.5 1  7B  Rx  d 2 8 20\n",
        ";$FILEVERSION=1.1\n  1)  1500.0  Rx  7B  2  8 20\n",
        "00:00:01:5000 Rx 1 0x7B s 2 8 20\n",
        "1.500 1R11 7b 8 20\n",
        SAVVYCAN + "1500000,7B,false,Rx,0,2,8,20,0,0,0,0,0,0,\n",
        cl2000("20240305T093000", 4, "05T093001500"),
    ],
)
def test_unpadded_ids_and_bytes(tmp_path, content):
    (tmp_path / "drive").write_text(content)
    assert [frame[2:] for frame in data_frames(tmp_path / "drive")] == [(0x7B, False, b"\x08\x20")]


@pytest.mark.parametrize(
    ("row", "frame"),
    [
        (SAVVYCAN + "1,100,false,Rx,1,64,01,02,03,04,05,06,07,08,", ("2", 0x100, False, bytes(range(1, 9)))),
        (SAVVYCAN + "1,100,false,Rx,0,12" + ",AB" * 12, ("1", 0x100, False, b"\xab" * 12)),
        (SAVVYCAN + "1,100,true,Rx,0,0" + ",00" * 8, ("1", 0x100, True, b"")),
        ("1.5 3T29 100 01", ("3", 0x100, True, b"\1")),
        (
            "***BUSMASTER 2.5.0***\n12:38:30:5344 2 18fef100 0x00FEF1 DATA 00  FF  006 Rx 1 01 ",
            ("2", 0x18FEF100, True, b"\1"),
        ),
    ],
)
def test_buses_extended_ids_and_lengths(tmp_path, row, frame):
    (tmp_path / "drive").write_text(row + "\n")
    assert [found[1:] for found in data_frames(tmp_path / "drive")] == [frame]


@pytest.mark.parametrize(
    "content",
    [
        cl2000("20231231T235959", 1, "59900", "00100"),
        cl2000("20231231T235959", 3, "23:59:59.900", "00:00:00.100"),
        cl2000("20231231T235959", 4, "31T235959900", "01T000000100"),
        cl2000("20240101T000000", 4, "31T235959900", "01T000000100"),
        cl2000("20231231T235959", 5, "1231T235959900", "0101T000000100"),
        cl2000("20231231T235959", 6, "2023/12/31 23.59.59,900", "2024/01/01 00.00.00,100"),
        *(
            "***START DATE AND TIME 31:12:2023 23:59:0:0***\n"
            f"23:59:59:9000 Rx 1 0x1 s 0\n{hour}:00:00:1000 Rx 1 0x1 s 0\n"
            for hour in ("00", "24")
        ),
    ],
)
def test_a_time_of_day_runs_on_into_the_new_year(tmp_path, content):
    (tmp_path / "drive").write_text(content)
    assert [frame[0] for frame in data_frames(tmp_path / "drive")] == [1_704_067_199.9, 1_704_067_200.1]


@pytest.mark.parametrize(("end", "speeds"), [("1F", [80, 81]), ("1", [80])])
def test_a_last_byte_that_may_be_cut_is_left_out(tmp_path, caplog, end, speeds):
    (tmp_path / "drive").write_text(f"1.00 R11 100 40 1F\n1.04 R11 100 A4 {end}")
    assert speeds_kmh(tmp_path / "drive") == speeds
    assert ("no line end" in caplog.text) == (len(speeds) == 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"  can0  100   [2]  40 1F\n", "no times"),
        (b"PK\x03\x04...", "workbook"),
        (b"BO_ 256 SPEED: 2 CAR\n", "--dbc"),
        (b"Time Stamp;ID;Extended;Dir;Bus;LEN;D1\n1,70963E+15;100;FALSE;Rx;0;1;8\n", "spreadsheet"),
        (b"TimestampEpoch;BusChannel;ID;DataLength;Dir;DataBytes\n", "CANedge.*ide"),
        (b"***BUSMASTER 2.5.0***\n***PROTOCOL LIN***\n", "LIN"),
        (b'# Value separator: ";"\nType;ID;Data\n', "Timestamp"),
        (b'time,addr,bus,data\n"1,256,000.5",256,0,401f\n', "no CAN data"),
        (b"Time Stamp,ID,Extended,Bus,LEN,D2,D1\n", "out of order"),
        (b"Generic File\0\1\x22\1", "compressed or encrypted"),
        (b"t,speed_mps\n0,1\n", "time_s"),
        (b"(1.0) can0 7E8#00\n(1.1) can1 18FF1027#00\n", "can0 has 0x7E8; bus can1 has 0x18FF1027"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, content, cause):
    (tmp_path / "drive.log").write_bytes(content)
    with pytest.raises(InputError, match=rf"drive\.log.*{cause}"):
        speeds_kmh(tmp_path / "drive.log")
