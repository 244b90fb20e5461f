import csv
import io
import threading
from itertools import islice

import msgspec
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lanerisk
from lanerisk.api.dataframes import result_frame
from lanerisk.outputs.columns import risk_table
from lanerisk.outputs.publisher import Publisher
from support import free_address, in_process

CRUISING = {"speed_mps": 28.0, "left_line_m": 1.7, "right_line_m": -1.8, "gaze": "road"}


def stepped(rows, **options):
    monitor, risks = lanerisk.Monitor(**options), []
    for row in rows:
        now = monitor.step(**row)
        risks += monitor.new_risks
        assert now is None or now is risks[-1]
    return result_frame(risk_table([risks], 5))


@pytest.mark.parametrize("jump_s", [3, 3600, -1, -3600])
def test_stepping_through_a_table_gives_what_replay_gives(signals, jump_s):
    signals.loc[signals.time_s > 8, "time_s"] += jump_s
    signals.loc[signals.time_s.between(3, 4) & signals.left_line_m.notna(), "invalid"] = "left_line_m;gaze"
    signals.loc[signals.invalid.notna(), ["left_line_m", "gaze"]] = None
    options = {"seed": 3, "policy": lambda risk: "caution" if risk.seq % 2 else "none"}
    expected = lanerisk.replay(signals, **options)
    assert expected.reasons.str.contains("left_line_invalid").any()
    assert_frame_equal(stepped(signals.to_dict("records"), **options), expected)


def test_rows_may_hold_text_numpy_scalars_or_pandas_nulls_in_any_order(log, signals):
    expected = lanerisk.replay(log)
    assert_frame_equal(stepped(csv.DictReader(io.StringIO(in_process("decode", log)))), expected)
    columns = {name: column.array for name, column in signals.convert_dtypes().items()}
    rows = [{name: columns[name][row] for name in reversed(columns)} for row in range(1000)]
    assert any(value is pd.NA for value in rows[0].values())
    assert_frame_equal(found := stepped(rows), expected[: len(found)])


def test_time_without_samples_makes_it_unavailable_and_a_restart_forgets_the_last_risk():
    monitor = lanerisk.Monitor(paths=True)
    assert monitor.step(np.float32(10), **CRUISING) is None
    for cycle in range(251, 275):
        now = monitor.step(cycle / 25, **CRUISING)
    assert (now.status, now.time_s) == ("ok", 273 / 25)
    assert now.path
    assert monitor.step(13).status == "unavailable"
    assert monitor.step(0, **CRUISING) is None


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"speed": 28.0}, "Did you mean speed_mps"),
        ({"speed": None}, "Did you mean speed_mps"),
        ({"gaze": "phone"}, "gaze cannot be 'phone'. Give unknown, road"),
        ({"speed_mps": True}, "speed_mps cannot be"),
        ({"time_s": np.nan}, "time_s cannot be nan"),
        ({"time_s": 1.7e12}, "in seconds"),
    ],
)
def test_a_refused_step_names_its_cause_and_changes_nothing(row, words):
    monitor = lanerisk.Monitor()
    monitor.step(0, **CRUISING)
    with pytest.raises(lanerisk.InputError, match=words):
        monitor.step(**{"time_s": 0.1, "left_line_m": 0.0} | row)
    assert monitor.step(0.2).offset_m == pytest.approx(0.05, abs=0.02)


def test_subscribe_gives_the_messages_and_then_says_that_the_service_is_silent():
    sent = lanerisk.Risk(seq=7, time_s=1.0, status="ok", reasons=(), p_departure=0.25, car_width_m=1.8)
    address, heard = free_address(), threading.Event()

    def serve():
        with Publisher(address) as publisher:
            while not heard.wait(0.02):
                publisher.publish(sent)

    (service := threading.Thread(target=serve)).start()
    risks = lanerisk.subscribe(address)
    try:
        assert sent in islice(risks, 40)
    finally:
        heard.set()
        service.join()
    silent = next(risk for risk in risks if risk != sent)
    assert silent.time_s > 1.2
    assert silent == msgspec.structs.replace(
        sent, seq=8, time_s=silent.time_s, status="unavailable", reasons=("service_silent",), p_departure=None
    )
