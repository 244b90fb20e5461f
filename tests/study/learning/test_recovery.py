"""The paper's fit, against drives from a generator that shares no code with it."""

import numpy as np
import pytest

from drives import shipped
from lanerisk.study.learning.paper import fit_paper
from recovery import NAMES, TRUTHS, drives_of, errors


@pytest.mark.parametrize(("case", "truth"), [("shcg:exact", TRUTHS[0]), ("syg:shared", TRUTHS[1])])
def test_it_recovers_the_gain_and_the_rewards(case, truth):
    assert (np.abs(errors(fit_paper(drives_of(truth, case, 30, 1)), truth)) < [0.05, *[0.25] * 4]).all()


def test_markings_alone_keep_the_shipped_gaze_and_the_notes_say_what_is_left_open():
    model, _, notes = fit_paper(drives_of(TRUTHS[0], ":plain", 3, 0))
    assert (model.gaze, model.reward.switch) == (shipped().model.gaze, shipped().model.reward.switch)
    assert [name for name in NAMES if name not in " ".join(notes)] == []


def test_drives_without_gaze_do_not_pass_for_eyes_on_the_road():
    with_gaze, without = drives_of(TRUTHS[0], "g:plain", 3, 0), drives_of(TRUTHS[0], ":plain", 3, 1)
    alone, mixed = fit_paper(with_gaze), fit_paper(with_gaze + without)
    assert len(mixed.snippets.segment) > 1.5 * len(alone.snippets.segment)
    assert mixed.model.gaze is None
    assert mixed.model.reward.switch == pytest.approx(alone.model.reward.switch, abs=0.15)
