"""Mistakes made on purpose in a simulated drive, and real drives that have none."""

import numpy as np
import pytest

from can_logs import samples_of
from lanerisk.config import Config
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.samples import Quantity
from lanerisk.setup import Setup
from lanerisk.study.check.comparison import compare
from lanerisk.study.check.faults import find_faults
from lanerisk.study.check.motion import GRID_S, on_grid, smoothed
from lanerisk.study.simulation.driver import model_drive
from lanerisk.study.simulation.sensing import as_samples, sense
from lanerisk.study.simulation.truth import motorway
from support import KNOWN_MODEL, SHARED, needs_shared

SPEED, STEERING, YAW_RATE = Quantity.SPEED_MPS, Quantity.STEERING_RAD, Quantity.YAW_RATE_RADPS
LEFT, RIGHT = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M
HEADING, CURVATURE = Quantity.HEADING_RAD, Quantity.CURVATURE_1PM
REFERENCE = load_profile([])
DEGREES = np.degrees(1)


@pytest.fixture(scope="module")
def clean():
    setup, generator = Setup(Config(model=KNOWN_MODEL)), np.random.default_rng(41)
    truth = model_drive(setup.model, setup.policy, motorway(generator, 6000), generator)
    return as_samples(sense(truth, setup.model.sensors, generator))


def spoilt(samples, quantities, factor=1.0, delay_s=0.0):
    samples = samples.copy()
    chosen = np.isin(samples["quantity"], quantities)
    samples["value"][chosen] *= factor
    samples["time_s"][chosen] += delay_s
    return samples[np.argsort(samples["time_s"], kind="stable")]


def faults_of(samples, profile=REFERENCE):
    return find_faults(on_grid(samples, profile.vehicle), profile)[0]


def corrections(samples, field):
    likeliest = [correction for fault in faults_of(samples) for correction in fault.remedies[0]]
    return {quantity: getattr(one, field) for one in likeliest for quantity in one.quantities}


def test_a_comparison_recovers_a_known_scale_and_lag_from_noise():
    generator = np.random.default_rng(0)
    truth = 5 * smoothed(generator.standard_normal(5000), 0.3)
    first, second = (part + generator.normal(0, 0.3, 5000) for part in (np.roll(truth, 7), truth))
    found = compare(-3 * first, second)
    assert found.correlation.highest < -0.8
    assert found.scale.lowest < 3 < found.scale.highest < 4
    assert found.lag_s.value == pytest.approx(7 * GRID_S)


def test_a_clean_drive_passes_every_test(clean):
    faults, evidence = find_faults(on_grid(clean, REFERENCE.vehicle), REFERENCE)
    assert faults == []
    assert [one.is_telling for one in evidence] == [True] * 8


def test_lane_changes_dropouts_and_clock_jumps_are_no_faults(clean):
    samples = clean[(clean["time_s"] % 40 > 3) | (clean["quantity"] != HEADING)]
    samples["value"][np.isin(samples["quantity"], [LEFT, RIGHT]) & (samples["time_s"] % 50 < 2)] += 3.5
    samples["time_s"] += 1e9 * (samples["time_s"] < 100)
    assert faults_of(samples) == []
    assert corrections(spoilt(samples, [STEERING], -1), "factor") == {STEERING: -1}


@pytest.mark.parametrize(
    ("quantities", "factor"),
    [
        *(([quantity], -1) for quantity in (SPEED, STEERING, YAW_RATE, HEADING, CURVATURE, RIGHT)),
        ([LEFT, RIGHT], -1),
        ([STEERING, YAW_RATE], -1),
        ([SPEED], 3.6),
        ([SPEED], 1 / 3.6),
        ([SPEED], 1.609344),
        ([STEERING], DEGREES),
        ([YAW_RATE], 1 / DEGREES),
        ([HEADING], DEGREES),
        ([CURVATURE], 0.5),
        ([LEFT, RIGHT], 1 / 0.3048),
        ([LEFT], 0.01),
    ],
)
def test_a_wrong_sign_or_scale_is_put_down_to_the_right_signal(clean, quantities, factor):
    found = corrections(spoilt(clean, quantities, factor), "factor")
    assert found == pytest.approx(dict.fromkeys(quantities, 1 / factor))


@pytest.mark.parametrize("quantities", [[STEERING], [YAW_RATE], [LEFT, RIGHT], [LEFT, RIGHT, HEADING]])
def test_a_delay_is_measured(clean, quantities):
    found = corrections(spoilt(clean, quantities, delay_s=0.3), "delay_s")
    assert found == pytest.approx(dict.fromkeys(quantities, 0.3), abs=0.07)


def test_swapped_markings_are_told_from_a_flipped_heading(clean):
    samples = spoilt(clean, [LEFT, RIGHT], -1)
    markings = np.isin(samples["quantity"], [LEFT, RIGHT])
    samples["quantity"][markings] = LEFT + RIGHT - samples["quantity"][markings]
    assert corrections(samples, "is_mirrored") == {LEFT: True, RIGHT: True}


def test_two_sensors_alone_are_both_suspected(clean):
    samples = spoilt(clean[clean["quantity"] <= YAW_RATE], [STEERING], -1)
    (fault,) = faults_of(samples)
    assert [remedy[0].quantities for remedy in fault.remedies] == [(STEERING,), (YAW_RATE,)]


@needs_shared
def test_a_real_toyota_passes_until_its_steering_is_flipped():
    profile = load_profile(["toyota"], [SHARED / "opendbc" / "_toyota_2017.dbc"])
    samples = samples_of(SHARED / "toyota" / "rav4.log.gz", profile=profile, bus="can0")
    assert faults_of(samples, profile) == []
    assert "opposite directions" in faults_of(spoilt(samples, [STEERING], -1), profile)[0].seen[0]
