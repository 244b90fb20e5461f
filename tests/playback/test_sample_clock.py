import numpy as np
import pytest

from drives import answers, column, known, shipped, simulated
from lanerisk.playback.sample_clock import replay, stretches
from lanerisk.samples import SAMPLE


@pytest.fixture(scope="module")
def samples():
    return simulated(known(), 0.3, 1)[1]


def shifted(samples, from_s, by_s):
    moved = samples.copy()
    moved["time_s"] += by_s * (samples["time_s"] >= from_s)
    return moved


@pytest.mark.parametrize("jump_s", [0, 3, 3600, -3600])
@pytest.mark.parametrize("batches", [2, 700])
def test_the_batch_size_changes_nothing(samples, batches, jump_s):
    samples = shifted(samples, 9, jump_s)
    risks = replay(np.array_split(samples, batches), shipped().new_monitor())
    assert [risk for batch in risks for risk in batch] == answers(samples)


def test_the_number_of_cores_changes_nothing(samples):
    one, three = (
        list(replay(np.array_split(samples, 3), shipped().new_monitor(paths=True, cores=cores)))
        for cores in (1, 3)
    )
    assert one == three


@pytest.mark.parametrize("kept", [500, 2001, 4444])
def test_cutting_a_recording_short_changes_no_earlier_row(samples, kept):
    short = answers(samples[:kept])
    assert short == answers(samples)[: len(short)]
    assert samples["time_s"][kept - 1] - short[-1].time_s <= 0.04


@pytest.mark.parametrize("jump_s", [86_400, -3600])
def test_a_jump_of_the_clock_neither_floods_the_output_nor_carries_state_over(samples, jump_s):
    risks = answers(shifted(samples, 9, jump_s))
    after = [risk for risk in risks if abs(risk.time_s) > 100]
    alone = answers(shifted(samples, 9, jump_s)[samples["time_s"] >= 9])
    assert len(risks) < len(answers(samples)) + 30
    np.testing.assert_array_equal(column(after, "p_departure"), column(alone, "p_departure"))
    assert (np.diff(column(risks, "seq")) > 0).all()


def test_a_short_gap_has_every_row_and_says_unavailable(samples):
    risks = answers(shifted(samples, 9, 4))
    assert np.diff(column(risks, "time_s")) == pytest.approx(0.04)
    assert {risk.status for risk in risks if 9.4 < risk.time_s < 13} == {"unavailable"}


@pytest.mark.parametrize("first", [1, 65_535, 65_536, 65_537, 139_999])
@pytest.mark.parametrize("jump_s", [-3, 20])
def test_a_long_drive_is_cut_wherever_its_clock_jumps(first, jump_s):
    samples = np.zeros(140_000, SAMPLE)
    samples["time_s"] = np.arange(len(samples)) / 100
    samples["time_s"][first:] += jump_s
    assert [len(stretch) for stretch in stretches(samples)] == [first, len(samples) - first]
