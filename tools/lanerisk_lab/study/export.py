"""A lab drive, with glances, as the sensors of the reference bus would report it."""

import jax
import numpy as np

from lanerisk.driver import dynamics
from lanerisk.driver.parameters import Model
from lanerisk.samples import Gaze, Quantity
from lanerisk.study.simulation.sensing import Series, sense
from lanerisk.study.simulation.truth import Course, Truth
from lanerisk.vehicle import Vehicle
from lanerisk_lab.arrays import Array, as_numpy, pick
from lanerisk_lab.drivers.wrappers import Glancing
from lanerisk_lab.world.cars import STEP_S, Cars
from lanerisk_lab.world.roads import LANE_WIDTH_M, Road, lane_centre
from lanerisk_lab.world.simulator import Driver, Run, Scene, drive, first_step_off_road

LENGTH_M = 4.6


def drive_alone(driver: Driver, road: Road, speed_mps: float, gaze: Array, seed: int) -> Run:
    """[step], from the middle lane and until the car leaves the road."""
    car = Cars(0.0, 0.0, 0.0, speed_mps, LENGTH_M, Vehicle().width_m, True)
    start = Cars._make(np.full((1, 1), value) for value in car)
    run = drive(Glancing(driver, gaze != Gaze.ROAD), Scene(road, start), jax.random.key(seed), 1, len(gaze))
    run = pick(as_numpy(run), np.s_[:, 0])
    return pick(run, slice(first_step_off_road(run) + 1))


def sensed(run: Run, road: Road, gaze: Array, model: Model, generator: np.random.Generator) -> list[Series]:
    lab_s = np.arange(len(run.cars.speed_mps)) * STEP_S
    service_s = np.arange(0, lab_s[-1], dynamics.STEP_S)
    held = np.searchsorted(lab_s, service_s + 1e-9) - 1
    speed_mps, curvature_1pm, across_m, heading_rad = (
        np.interp(service_s, lab_s, values)
        for values in (run.cars.speed_mps, run.view.curvature_1pm, run.cars.across_m, run.cars.heading_rad)
    )
    path_1pm = run.action.turn_rate_radps[held] / np.maximum(speed_mps, 0.1)
    car = np.column_stack([across_m, heading_rad, (path_1pm - curvature_1pm) / model.steering_gain])
    course = Course(speed_mps, curvature_1pm, np.full(len(held), LANE_WIDTH_M))
    series = sense(
        Truth(course, gaze[held].astype(float), car, model.steering_gain), model.sensors, generator
    )
    # The camera follows the car into another lane in one jump, so this comes after all interpolation.
    for times_s, readings in series:
        for marking in readings.keys() & {Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M}:
            readings[marking] += np.asarray(lane_centre(road, np.interp(times_s, service_s, across_m)))
    return series
