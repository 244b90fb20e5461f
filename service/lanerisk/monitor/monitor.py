"""The monitor: takes samples and cycle numbers, and gives a Risk for each cycle."""

import math
from typing import Any, NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy
from lanerisk.forecast.conditional import PATH_POINTS_PER_S, new_rollout
from lanerisk.jit.decorators import Floats
from lanerisk.jit.dispatch import with_fixed_types
from lanerisk.message import Path, Risk
from lanerisk.monitor.calibration import Calibration, apply_calibration, read_calibration
from lanerisk.monitor.compiled_model import compile_model
from lanerisk.monitor.cycle import Outcomes, new_outcomes, run_cycles
from lanerisk.monitor.diagnostics.timeout import keep_expecting
from lanerisk.monitor.parallel import MOST_CORES, run_shared
from lanerisk.monitor.state import new_monitor_state
from lanerisk.monitor.status import NO_LANE, explain
from lanerisk.samples import GAZE_NAMES, SAMPLE, Samples
from lanerisk.vehicle import Vehicle
from lanerisk.warning.policy import Warner, WarningConfig

LONGEST_PAUSE_CYCLES = 10 * STEPS_PER_S
"""After a longer one, or a step back in time, the drive starts afresh."""


class Settings(NamedTuple):
    trajectories: int = 100
    horizon_s: float = 5.0
    seed: int = 0
    adapt: bool = True
    warning: WarningConfig = WarningConfig()


class Monitor:
    def __init__(
        self,
        model: Model,
        policy: Policy,
        vehicle: Vehicle,
        settings: Settings,
        *,
        paths: bool = False,
        calibration: Calibration | None = None,
        cores: int = 1,
    ) -> None:
        model = model if settings.adapt else model.without_adaptation()
        self._model, self._vehicle, self._settings, self._paths = model, vehicle, settings, paths
        self.compiled_models = [
            compile_model(
                model, policy, new_rollout(policy, settings.trajectories, settings.horizon_s, settings.seed)
            )
            for _ in range(min(cores, MOST_CORES))
        ]
        rollout = self.compiled_models[0].rollout
        self._path_times_s = [(point + 1) / PATH_POINTS_PER_S for point in range(len(rollout.offsets_m))]
        self._path_ranks = (np.array([0.05, 0.5, 0.95]) * settings.trajectories).astype(int)
        self._first_calibration = calibration
        self._next_cycle: int | None = None
        self._seq = 0
        self._run_one = with_fixed_types(run_cycles)
        self._start_afresh()

    def warm_up(self) -> None:
        """Compiles or loads the kernels, so that the first cycle is as quick as the rest."""
        self._run(np.empty(0, SAMPLE), 0, 0, 0)

    def calibration(self) -> Calibration:
        return read_calibration(self.state.estimator.ekf)

    def cycles(self, samples: Samples, first_cycle: int, count: int = 1) -> list[Risk]:
        """Cycle k is at k / 25 s. `samples` are those not yet given, up to the last cycle's time.

        Cycles that were left out since the last call have no Risk, but count in `seq`.
        """
        missed = 0 if self._next_cycle is None else first_cycle - self._next_cycle
        self._seq += max(missed, 0)
        if not 0 <= missed <= LONGEST_PAUSE_CYCLES:
            signals = self.state.signals
            self._start_afresh()
            keep_expecting(self.state.signals, signals)
            missed = 0
        self._next_cycle = first_cycle + count
        outcomes = self._run(samples, first_cycle, count, missed)
        risks = list(map(self._risk, outcomes.values.tolist(), outcomes.p_by_second.tolist(), strict=True))
        if self._paths:
            self._add_paths(risks, outcomes.offsets_m)
        return risks

    def _start_afresh(self) -> None:
        self.state = new_monitor_state(self._model, self.compiled_models[0].bank, self._vehicle)
        if self._first_calibration:
            apply_calibration(self.state.estimator.ekf, self._first_calibration)
        self._warner = Warner(self._settings.warning)

    def _run(self, samples: Samples, first_cycle: int, count: int, missed: int) -> Outcomes:
        cycles = np.arange(first_cycle, first_cycle + count)
        outcomes = new_outcomes(cycles, self._vehicle.width_m, self.compiled_models[0].rollout, self._paths)
        samples, models = np.ascontiguousarray(samples, SAMPLE), self.compiled_models
        if count > 1:
            run_shared(outcomes, self.state, models, samples, first_cycle - missed)
        else:
            self._run_one(outcomes, self.state, models[0], samples, first_cycle - missed)
        return outcomes

    def _risk(self, outcome: tuple[Any, ...], by_second: list[float]) -> Risk:
        cycle, car_width_m, flags, gaze, _, eyes_off_s, braking, speed_mps, *rest = outcome
        status, reasons = explain(flags)
        risk = Risk(
            seq=self._seq,
            time_s=cycle / STEPS_PER_S,
            status=status,
            reasons=reasons,
            gaze=GAZE_NAMES[gaze],
            eyes_off_s=None if math.isnan(eyes_off_s) else eyes_off_s,
            speed_mps=None if math.isnan(speed_mps) else speed_mps,
            car_width_m=car_width_m,
            braking=None if math.isnan(braking) else braking == 1,
        )
        if not flags & NO_LANE:
            risk.offset_m, risk.heading_rad, risk.lane_width_m = rest[:3]
        if status in ("ok", "degraded"):
            risk.p_departure, risk.p_left, risk.p_right, risk.p_error, risk.p_if_attentive = rest[3:]
            risk.p_by_second = by_second
        risk.warning, risk.warning_side, risk.warning_cause = self._warner.decide(risk)
        self._seq += 1
        return risk

    def _add_paths(self, risks: list[Risk], offsets_m: Floats) -> None:
        offsets_m.sort()
        bands_m = offsets_m.take(self._path_ranks, axis=2).mT.astype(float).round(3).tolist()
        for risk, bands in zip(risks, bands_m, strict=True):
            if risk.p_departure is not None:
                risk.path = Path(self._path_times_s, *bands)
