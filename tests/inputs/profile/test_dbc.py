import math
import random
import re

import cantools
import pytest

from can_logs import samples_of, speeds_kmh, values_of
from databases import compare_with_cantools, decoded_by_name
from lanerisk.errors import InputError
from lanerisk.inputs.profile.database import Database
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.samples import Quantity
from support import DATA, SHARED, needs_shared

MESSY = DATA / "messy"


@pytest.mark.parametrize("name", ["overlap", "unflagged-long-id", "stale-values"])
def test_a_fault_elsewhere_does_not_matter(name):
    assert speeds_kmh(MESSY / "clean.log", profile=load_profile([], [MESSY / f"{name}.dbc"])) == [80, 81, 82]


def test_a_fault_matters_only_to_its_own_signal(tmp_path):
    path = tmp_path / "car.dbc"
    good = ' SG_ Speed : 0|16@1+ (0.01,0) [0|300] "km/h" Ä\r\n'
    text = f'BO_ 256 SPEED: 2 CAR\r\n SG_ Bad : 0|16@3 (1) ""\r\n{good}BO_ 7 0BAD NAME\r\n{good}CM_ "unclosed'
    path.write_bytes(text.encode("latin-1"))
    assert speeds_kmh(MESSY / "clean.log", profile=load_profile([], [path])) == [80, 81, 82]
    with pytest.raises(InputError, match="line 2: Bad is not a well-formed signal"):
        Database(path).find("Bad")


def test_j1939_takes_any_source_address():
    assert speeds_kmh(MESSY / "j1939.log", profile=load_profile([], [MESSY / "j1939.dbc"])) == [80]


def test_a_dbc_that_the_profile_does_not_use_is_refused():
    with pytest.raises(InputError, match=r"uses no signal of .*multiplexed\.dbc"):
        load_profile([], [MESSY / "multiplexed.dbc"])


def test_a_dbc_that_matches_by_chance_is_refused(tmp_path):
    text = (
        MESSY / "overlap.dbc"
    ).read_text() + 'BO_ 272 ENGINE: 2 CAR\n SG_ Rpm : 0|16@1+ (1,0) [0|0] "" CAR\n'
    (tmp_path / "car.dbc").write_text(text)
    with pytest.raises(InputError, match=r"YawRate would be read from 0x110, which .* calls ENGINE"):
        load_profile([], [tmp_path / "car.dbc"])


@pytest.mark.parametrize(
    ("case", "quantity", "values"),
    [
        ("dbc-ansi-degree", Quantity.YAW_RATE_RADPS, [math.radians(1)]),
        ("dbc-long-names", Quantity.SPEED_MPS, [80 / 3.6, 81 / 3.6, 82 / 3.6]),
        ("dbc-wrapped-values", Quantity.SPEED_MPS, [80 / 3.6, 81 / 3.6, 82 / 3.6, math.nan]),
        ("database-not-dbc", Quantity.SPEED_MPS, [80 / 3.6, 81 / 3.6, 82 / 3.6]),
        ("j1939-by-default", Quantity.SPEED_MPS, [80 / 3.6, math.nan, 81 / 3.6]),
        ("j1939-by-default", Quantity.BRAKING, [math.nan, math.nan, 1]),
    ],
)
def test_databases_that_users_bring(case, quantity, values):
    folder = DATA / "databases" / case
    samples = samples_of(folder / "drive.log", profile=load_profile([str(folder / "car.toml")]))
    assert values_of(samples, quantity) == pytest.approx(values, nan_ok=True)


@pytest.fixture
def database_of(tmp_path):
    def load(text):
        (tmp_path / "car.dbc").write_text(text)
        return Database(tmp_path / "car.dbc")

    return load


def byte(name, index):
    return f' SG_ {name} : {8 * index}|8@1+ (1,0) [0|0] "" X\n'


def test_long_names_and_their_abbreviations_both_find_a_multiplexed_signal(database_of):
    database = database_of(
        f"BO_ 1 Msg: 8 X\n{byte('Sel M', 0)}{byte('Sig m1', 1)}"
        'BA_ "SystemMessageLongSymbol" BO_ 1 "Message";\n'
        'BA_ "SystemSignalLongSymbol" SG_ 1 Sel "Selector"; BA_ "SystemSignalLongSymbol" SG_ 1 Sig "Signal";'
    )
    for name in "Sig", "Signal", "Msg.Sig", "Message.Signal", "0x001.Signal":
        assert list(map(str, database.find(name))) == ["Message.Signal"]
    values = decoded_by_name(database.signals, [b"\1\7", b"\2\7"])
    assert values == [{"Selector": 1, "Signal": 7}, {"Selector": 2}]


def test_statements_that_cantools_refuses_are_mended(database_of):
    database = database_of(
        "BO_ 419361278 1ST: 0\n"
        ' SG_ 2größe : 0|8@1+ (.5,-.5) [0|0] "m" // no receiver; and a remark\n'
        '\xa0SG_ FILTER : 8|32@1- (1,0) [0|0] "" A B\n'
        'CM_ SG_ 419361278 2größe "never closed;\n'
        'CM_ SG_ 419361278 FILTER "See C:\\";\n'
        'VAL_ 419361278 2größe 1 "a;b" 2 "Invalid" stray\n'
        'CM_ BO_ 419361278 "Was:\nBO_ 5 OLD: 8 X\n";\n'
        "SIG_VALTYPE_ 419361278 FILTER 1\n"
        'VAL_ 419361278 Gone 1 "x";'
    )
    assert decoded_by_name(database.signals, [b"\5\0\0\xc0\x3f"]) == [{"2größe": 2, "FILTER": 1.5}]
    [size] = database.find("1ST.2größe")
    assert (size.value_names, size.message_comment) == ({1: "a;b", 2: "Invalid"}, "Was:\nBO_ 5 OLD: 8 X\n")


def test_a_paged_signal_is_never_read_from_another_page(database_of):
    paged = byte("Outer M", 0) + byte("Inner m1M", 1) + byte("Simple m2", 2) + byte("Nested m3", 2)
    database = database_of(
        f"BO_ 1 A: 8 X\n{paged}{byte('Vast m0', 3)}BO_ 2 B: 8 X\n{byte('Orphan m1', 0)}"
        "SG_MUL_VAL_ 1 Nested Inner 3-4, 9-9;\nSG_MUL_VAL_ 1 Vast Outer 0-4294967295;"
    )
    values = decoded_by_name(database.signals, [b"\1\4\7", b"\1\5\7", b"\2\4\7"])
    assert [[*page] for page in values] == [
        ["Outer", "Inner", "Nested"],
        ["Outer", "Inner"],
        ["Outer", "Simple"],
    ]
    for name in "Orphan", "Vast":
        with pytest.raises(InputError, match="no multiplexer, or over 65,536 pages"):
            database.find(name)


@pytest.mark.parametrize(
    ("declaration", "is_j1939"),
    [
        ("", False),
        ('BA_ "ProtocolType" "J1939";', True),
        ('BA_DEF_ "ProtocolType" STRING;\nBA_DEF_DEF_ "ProtocolType" "J1939";', True),
        ('BA_DEF_DEF_ "ProtocolType" "J1939";\nBA_ "ProtocolType" "CAN";', False),
        (
            'BA_DEF_ BO_ "VFrameFormat" ENUM "ExtendedCAN","J1939PG";\nBA_DEF_DEF_ "VFrameFormat" "J1939PG";',
            True,
        ),
        ('BA_ "VFrameFormat" BO_ 2566844672 3;', True),
        ('BA_DEF_ BO_ "VFrameFormat" INT 0 15;\nBA_DEF_DEF_ "VFrameFormat" 3;', True),
        ('BA_DEF_ BO_ "VFrameFormat" INT 0 15;', False),
    ],
)
def test_each_way_to_declare_j1939(database_of, declaration, is_j1939):
    [signal] = database_of(f"BO_ 2566844672 CCVS1: 8 X\n{byte('Speed', 0)}{declaration}").signals
    assert signal.j1939 == is_j1939


def compare_alone(signal, message, generator):
    """cantools cannot decode a message whose signals overlap, so it gets them one by one."""
    signals = [*signal.multiplexers, signal]
    theirs = [message.get_signal_by_name(signal.name) for signal in signals]
    return compare_with_cantools(signals, cantools.database.Message(1, "M", 64, theirs), generator) == len(
        signals
    )


@needs_shared
def test_every_signal_of_every_real_dbc_decodes_as_in_cantools():
    generator, compared = random.Random(0), 0
    for path in sorted((SHARED / "opendbc").glob("*.dbc")):
        ours = {}
        for signal in Database(path).signals:
            signal.name = f"_{signal.other_names[0]}"
            ours.setdefault(f"_{signal.other_messages[0]}", []).append(signal)
        # cantools gets the definitions alone, with an ID and names that it accepts.
        lines = re.findall(r"(?m)^ *(?:BO_|SG_|SG_MUL_VAL_|SIG_VALTYPE_) +\w.*", path.read_text("latin-1"))
        text = re.sub(
            r"BO_ (\d+) +", lambda found: f"BO_ {int(found[1]) % 2**29 + 2**31} _", "\n".join(lines)
        )
        text = re.sub(r"SG_ +", "SG_ _", text).replace(" m :", " M :")
        for message in cantools.database.load_string(text, "dbc", strict=False).messages:
            if message.signals and "INDEPENDENT" not in message.name:
                message.length = 64
                message.refresh()
                signals = ours[message.name]
                compared += compare_with_cantools(signals, message, generator) or sum(
                    compare_alone(signal, message, generator) for signal in signals
                )
    assert compared == 30_020
