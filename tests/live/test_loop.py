import logging
import time

import numpy as np
import pytest

from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.live.health import Durations
from lanerisk.live.logs import MOST_PER_PERIOD, PERIOD_S, RateLimit
from lanerisk.live.loop import serve
from lanerisk.setup import Setup


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_a_step_of_the_wall_clock_moves_no_cycle(monkeypatch, step_s):
    real_ns, risks = time.time_ns, []

    def step_the_clock(risk):
        risks.append(risk)
        monkeypatch.setattr(time, "time_ns", lambda: real_ns() + step_s * 10**9)
        monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)

    setup = Setup(Config(interface="virtual", channel=("quiet",), publish="tcp://127.0.0.1:*"))
    serve(setup, duration_s=0.6, on_risk=step_the_clock)
    assert len(risks) > 2
    assert risks[-1].time_s == pytest.approx(real_ns() / 1e9, abs=60)
    assert [round((risk.time_s - risks[0].time_s) * 25) for risk in risks] == [risk.seq for risk in risks]


@pytest.mark.parametrize("config", [Config(), Config(interface="socketcan"), Config(channel=("can0",))])
def test_without_a_bus_it_says_how_to_name_one(config):
    with pytest.raises(InputError, match="--interface socketcan --channel can0"):
        serve(Setup(config))


def test_a_repeated_line_is_limited_and_counted_and_hides_no_other():
    limit = RateLimit()

    def logged(time_s, place=1):
        record = logging.makeLogRecord({"msg": "Bus %s is down.", "args": ("can0",), "lineno": place})
        record.created = time_s
        return limit.filter(record) and record.getMessage()

    assert sum(bool(logged(0)) for _ in range(1000 + MOST_PER_PERIOD)) == MOST_PER_PERIOD
    assert logged(1, place=2)
    assert logged(PERIOD_S) == "Bus can0 is down. (1000 like this were left out.)"


def test_the_percentiles_of_cycle_time_are_within_five_per_cent():
    durations, times_ms = Durations(), np.random.default_rng(0).lognormal(-1, 1, 20_000)
    for time_ms in times_ms:
        durations.add(time_ms / 1000)
    exact = np.percentile(times_ms, [50, 99, 99.9, 100], method="inverted_cdf")
    assert list(durations.summary_ms().values()) == pytest.approx(exact, rel=0.052)
