import numpy as np
import pytest

from drives import as_drive, known, simulated
from lanerisk.errors import InputError
from lanerisk.monitor.monitor import Settings
from lanerisk.playback.discovery import find_drives
from lanerisk.samples import Quantity
from lanerisk.study.drives import Drive, load_drives
from lanerisk.study.learning.paper import Fit, fit_paper
from lanerisk.study.scoring import evaluation, protocols
from lanerisk.vehicle import Vehicle


def test_no_driver_is_scored_by_a_model_that_was_fitted_to_them(monkeypatch):
    drivers, fitted_to = "abacbc", []
    drives = [
        Drive(Vehicle(), simulated(known(), 0.2, seed)[1], str(seed), name)
        for seed, name in enumerate(drivers)
    ]

    def fit(training, _advance):
        fitted_to.append("".join(drive.driver for drive in training))
        return Fit(known().model, None, [])

    monkeypatch.setattr("lanerisk.study.learning.full.fit_full", fit)
    evaluation.evaluate(drives, None, Settings(), 6)
    assert fitted_to == ["bcbc", "aacc", "abab"]


def test_drivers_come_from_folders_or_a_table(tmp_path):
    for name in "ann/1.csv", "ann/2.csv", "bob/3.csv":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("time_s,speed_mps\n0,20\n2,20\n")
    sources, table = find_drives([tmp_path]), tmp_path / "drivers.txt"
    assert np.unique([one.driver for one in load_drives(sources, known())], return_inverse=True)[
        1
    ].tolist() == [0, 0, 1]
    table.write_text("\ufeffDriver;Drive\r\nx;1\r\ny;2.csv\r\nx;3\r\n")
    assert [one.driver for one in load_drives(sources, known(), table)] == ["x", "y", "x"]
    table.write_text("1,x\n")
    with pytest.raises(InputError, match="no driver for 2"):
        load_drives(sources, known(), table)


def test_a_drive_with_a_flipped_sign_is_not_learnt_from():
    _, samples = simulated(known(), 2, 1)
    samples["value"] *= np.where(samples["quantity"] == Quantity.STEERING_RAD, -1, 1)
    with pytest.raises(InputError, match="contradict each other"):
        fit_paper([as_drive(samples)])


def test_on_its_own_driver_the_papers_method_beats_its_baseline(monkeypatch):
    monkeypatch.setattr(protocols, "REPEATS", 1)
    monkeypatch.setattr(protocols, "TRANSFER_REPEATS", 1)
    model, snippets, _ = fit_paper([as_drive(simulated(known(), 6, 1)[1])])
    found = {(row.protocol, row.model): row for row in protocols.run_protocols(model, snippets, lambda: None)}
    assert len(found) == 9
    assert found["two-fold", "baseline"].error_ratio > 2
    assert found["two-fold", "baseline"].error_p < 0.01
    assert found["two-fold", "baseline, given the bends"].error_ratio == pytest.approx(1, abs=0.3)
