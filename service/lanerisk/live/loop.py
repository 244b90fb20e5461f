"""The service: every 40 ms, take what has arrived, run the monitor and publish."""

import logging
import math
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing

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
from lanerisk.setup import Setup, vehicle_identity

ANSWERS_BETWEEN_SAVES = 5 * STEPS_PER_S
"""Only cycles with an answer count, since a car that stands still teaches nothing."""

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
        cycle = service.clock.next_cycle()
        end = cycle + duration_s * STEPS_PER_S
        while cycle < end and not (stopping and stopping.is_set()):
            due = service.clock.wait_for(cycle)
            on_risk(service.run_cycle(due, missed=due - cycle))
            cycle = due + 1
        systemd.notify(STOPPING=1)


class _Service:
    def __init__(self, setup: Setup, resources: ExitStack) -> None:
        config = setup.config
        buses = config.live_buses()
        if config.health:
            Outputs(settings=setup.files()).check(config.health, COUNTERS)
        # First, so that a second instance leaves before it touches the adapters of the one that runs.
        self._publisher = resources.enter_context(Publisher(config.publish or DEFAULT_ADDRESS))
        self._calibrations = self._recorder = calibration = None
        if config.state:
            self._calibrations = resources.enter_context(
                closing(CalibrationStore(config.state, vehicle_identity(setup)))
            )
            calibration = self._calibrations.load()
        self._monitor = setup.new_monitor(paths=True, calibration=calibration)
        self._monitor.warm_up()
        self._answers = self._next_report = 0

        self.clock = Clock()
        every_frame = config.record is not None and config.record_every_frame
        inputs = LiveInputs(
            buses, setup.profile, self.clock.now_s, config.samples, bus=config.bus, every_frame=every_frame
        )
        self._inputs = resources.enter_context(inputs)
        if config.record:
            files = starting_files(setup, calibration, vehicle_identity(setup))
            self._recorder = resources.enter_context(closing(Recorder(config.record, config, files)))
        self._health = resources.enter_context(closing(Health(inputs, self._recorder, config.health)))
        log.info("Publishing at %s.", self._publisher.address)

    def run_cycle(self, cycle: int, missed: int) -> Risk:
        began_s = self.clock.now_s()
        (risk,) = self._monitor.cycles(self._inputs.take(cycle / STEPS_PER_S), cycle, 1)
        message = self._publisher.publish(risk)
        self._health.note_cycle(risk, began_s, self.clock.now_s(), missed)

        # The rest is handed to other threads now, when the next deadline is furthest away.
        if self._recorder:
            self._recorder.add(self._inputs.frames, self._inputs.sent_samples, self._inputs.markers, message)
        if self._calibrations and risk.p_departure is not None:
            self._answers += 1
            if self._answers % ANSWERS_BETWEEN_SAVES == 0:
                self._calibrations.save(self._monitor.calibration())
        if cycle >= self._next_report:
            self._next_report = cycle + STEPS_PER_S
            systemd.notify(READY=1, WATCHDOG=1, STATUS=self._health.line())
            self._health.save()
        return risk
