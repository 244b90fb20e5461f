"""The service: every 40 ms, by the wall clock or a simulator's, run the monitor on what has arrived."""

import logging
import math
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import chain

import numpy as np

from lanerisk.address import DEFAULT_ADDRESS
from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.inputs.live.sources import LiveInputs
from lanerisk.live import systemd
from lanerisk.live.calibration_store import CalibrationStore
from lanerisk.live.clock import Clock
from lanerisk.live.health import COUNTERS, Health
from lanerisk.message import Risk
from lanerisk.outputs.drive_folder import starting_files
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.publisher import Publisher
from lanerisk.outputs.recorder import Recorder
from lanerisk.playback.sample_clock import SampleClock
from lanerisk.setup import Setup, vehicle_identities, vehicle_identity

ANSWERS_BETWEEN_SAVES = 5 * STEPS_PER_S
"""Only cycles with an answer count, since a car that stands still teaches nothing."""
MOST_QUEUED = {"wall": 1000, "samples": 20_000}
"""Messages for each subscriber. A simulator that hurries makes them in bursts."""

_OnRisk = Callable[[Risk], None]

log = logging.getLogger(__name__)


def serve(
    setup: Setup,
    stopping: threading.Event | None = None,
    duration_s: float = math.inf,
    *,
    on_ready: Callable[[], None] = lambda: None,
    on_risk: Callable[[Risk], None] = lambda risk: None,
) -> None:
    """Runs on the config's buses until told to stop. `on_ready` is called just before the first cycle."""
    with ExitStack() as resources:
        service = _Service(setup, resources)
        on_ready()
        stopping = stopping or threading.Event()
        run = service.run_on_samples if setup.config.clock == "samples" else service.run_on_wall_clock
        run(stopping, duration_s, on_risk)
        systemd.notify(STOPPING=1)


class _Service:
    def __init__(self, setup: Setup, resources: ExitStack) -> None:
        config = setup.config
        buses = config.live_buses()
        if config.health:
            Outputs(settings=setup.files()).check(config.health, COUNTERS)
        # First, so that a second instance leaves before it touches the adapters of the one that runs.
        self._publisher = resources.enter_context(
            Publisher(config.publish or DEFAULT_ADDRESS, MOST_QUEUED[config.clock])
        )
        self._calibrations = self._recorder = calibration = None
        if config.state:
            self._calibrations = resources.enter_context(
                closing(CalibrationStore(config.state, *vehicle_identities(setup)))
            )
            calibration = self._calibrations.load()
        self._monitor = setup.new_monitor(paths=True, calibration=calibration)
        self._monitor.warm_up()
        self._answers = self._next_report = 0

        self.clock = Clock()
        every_frame = config.record is not None and config.record_every_frame
        inputs = LiveInputs(
            buses,
            setup.profile,
            self.clock.now_s,
            config.samples,
            bus=config.bus,
            every_frame=every_frame,
            uses_stamps=config.clock == "samples",
        )
        self._inputs = resources.enter_context(inputs)
        if config.record:
            files = starting_files(setup, calibration, vehicle_identity(setup))
            self._recorder = resources.enter_context(closing(Recorder(config.record, config, files)))
        self._health = resources.enter_context(closing(Health(inputs, self._recorder, config.health)))
        log.info("Publishing at %s.", self._publisher.address)

    def run_on_wall_clock(self, stopping: threading.Event, duration_s: float, on_risk: _OnRisk) -> None:
        cycle, inputs = self.clock.next_cycle(), self._inputs
        end = cycle + duration_s * STEPS_PER_S
        while cycle < end and not stopping.is_set():
            due = self.clock.wait_for(cycle)
            began_s = self.clock.now_s()
            (risk,) = self._monitor.cycles(inputs.take(due / STEPS_PER_S), due, 1)
            message = self._publisher.publish(risk)
            self._health.note_cycle(risk, began_s, self.clock.now_s(), due - cycle)

            # The rest is handed to other threads now, when the next deadline is furthest away.
            if self._recorder:
                self._recorder.add(inputs.frames, inputs.sent_samples, inputs.markers, message)
            self._keep_house([risk], due)
            on_risk(risk)
            cycle = due + 1

    def run_on_samples(self, stopping: threading.Event, duration_s: float, on_risk: _OnRisk) -> None:
        """By the code of a replay. The recorder and the watchdog keep to the wall clock."""
        sample_clock, inputs = SampleClock(self._monitor), self._inputs
        end_s = self.clock.now_s() + duration_s
        while self.clock.now_s() < end_s and not stopping.is_set():
            samples, markers = [inputs.sent_samples[:0]], []
            messages, latest = list[bytes](), list[Risk]()
            cycle = self.clock.next_cycle()
            while (left_s := cycle / STEPS_PER_S - self.clock.now_s()) > 0:
                samples.append(inputs.take_stamped(left_s))
                markers += inputs.markers
                began_s = self.clock.now_s()
                risks = [*chain.from_iterable(sample_clock.advance(samples[-1]))]
                messages += map(self._publisher.publish, risks)
                took_s, latest = self.clock.now_s() - began_s, risks[-1:] or latest
                for risk in risks:
                    self._health.note_cycle(risk, risk.time_s, risk.time_s + took_s / len(risks), 0)
                    on_risk(risk)
            if self._recorder:
                self._recorder.add(inputs.frames, np.concatenate(samples), markers, b"\n".join(messages))
            self._keep_house(latest, cycle)

    def _keep_house(self, latest: list[Risk], wall_cycle: int) -> None:
        if self._calibrations and latest and latest[-1].p_departure is not None:
            self._answers += 1
            if self._answers % ANSWERS_BETWEEN_SAVES == 0:
                self._calibrations.save(self._monitor.calibration())
        if wall_cycle >= self._next_report:
            self._next_report = wall_cycle + STEPS_PER_S
            systemd.notify(READY=1, WATCHDOG=1, STATUS=self._health.line())
            self._health.save()
