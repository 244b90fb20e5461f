import csv
import io
import json
import select
import subprocess

import msgspec
import pytest

from drives import Story
from lanerisk.outputs.columns import risk_table
from lanerisk.outputs.csv_rows import write_rows
from lanerisk.outputs.publisher import Publisher
from lanerisk.outputs.terminal import describe
from lanerisk.samples import Quantity
from support import LANERISK, free_address


@pytest.fixture(scope="module")
def risks():
    story = Story(10).looks_at("object", 1, 6).moves(0.3, 1, 4)
    return story.loses([Quantity.SPEED_MPS, Quantity.GAZE], 8, 10).play()


def test_a_csv_row_holds_the_message(risks):
    def as_cell(value):
        return (
            ";".join(map(as_cell, value))
            if isinstance(value, list)
            else ""
            if value is None
            else as_text(value)
        )

    def as_text(value):
        try:
            return repr(float(value))
        except ValueError:
            return value

    write_rows(risk_table([risks[:7], [], risks[7:]], 5), file := io.StringIO())
    for row, risk in zip(csv.DictReader(file.getvalue().splitlines()), risks, strict=True):
        message = json.loads(msgspec.json.encode(risk))
        del message["path"]
        message |= {f"p_within_{n + 1}s": (message["p_by_second"] or [None] * 5)[n] for n in range(5)}
        assert list(row) == list(message)  # the released columns keep their places
        assert {name: as_cell(cell.split(";")) for name, cell in row.items()} == {
            name: as_cell(value) for name, value in message.items()
        }


def test_the_terminal_never_shows_an_unknown_risk_as_a_number(risks):
    assert "ALERT left distracted_drift" in describe(risks[90]).plain
    assert "risk not known" in describe(risks[-1]).plain
    assert "%" not in describe(risks[-1]).plain


def test_watch_prints_what_is_published(risks):
    address = free_address()
    command = [LANERISK, "watch", address, "--json"]
    with Publisher(address) as publisher, subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        for _ in range(3000):
            publisher.publish(risks[90])
            if select.select([watch.stdout], [], [], 0.02)[0]:
                break
        watch.terminate()
        assert watch.stdout.readline() == msgspec.json.encode(risks[90]) + b"\n"
