"""The service's messages as one line in a terminal."""

import math
from collections.abc import Iterable

from rich.console import Console
from rich.live import Live
from rich.text import Text

from lanerisk.message import Risk
from lanerisk.outputs.subscriber import Received, follow

LANE_COLUMNS, BAR_COLUMNS = 15, 10
_FAULTS = {
    "service_silent": "No messages from {}.",
    "foreign_message": "What {} sends is not lanerisk's message.",
}
_STYLES = {"none": "green", "caution": "bold yellow", "alert": "bold white on red"}


def show(messages: Iterable[bytes | None], address: str) -> None:
    """Redraws one line on a terminal. Into a file it prints one a second, and at each change of state."""
    console = Console()
    printed = None
    with Live(console=console, auto_refresh=False, transient=not console.is_terminal) as live:
        for received in follow(messages):
            line, state = _read(received, address)
            if console.is_terminal:
                live.update(line, refresh=True)
            elif state != printed:
                print(line.plain, flush=True)
            printed = state


def describe(risk: Risk) -> Text:
    line = Text(f"{_lane(risk)} ", no_wrap=True, overflow="ellipsis")
    if risk.p_departure is None:
        line.append("risk not known".center(BAR_COLUMNS + 7), "dim")
    else:
        bar = "#" * round(risk.p_departure * BAR_COLUMNS)
        line.append(f"{risk.p_departure:6.1%} {bar:.<{BAR_COLUMNS}}", _STYLES[risk.warning])
    glance = f" {risk.eyes_off_s:.1f} s" if risk.eyes_off_s else ""
    line.append(f" {f'eyes: {risk.gaze}{glance}':<23}")
    if risk.warning != "none":
        words = risk.warning.upper(), risk.warning_side, risk.warning_cause
        line.append(" ".join(filter(None, words)), _STYLES[risk.warning]).append(" ")
    if risk.status != "ok":
        line.append(f"{risk.status}: {', '.join(risk.reasons)}", "dim")
    return line


def _read(received: Received, address: str) -> tuple[Text, object]:
    if received.fault:
        return Text(_FAULTS[received.fault].format(address), "bold red"), received.fault
    risk = received.risk
    return describe(risk), (math.floor(risk.time_s), risk.status, risk.warning)


def _lane(risk: Risk) -> str:
    """From behind. The car touches a bar when its side is on that marking."""
    if risk.offset_m is None or risk.lane_width_m is None:
        return f":{'?'.center(LANE_COLUMNS)}:"
    room_m = max((risk.lane_width_m - risk.car_width_m) / 2, 0.01)
    place = round((1 - max(-1, min(risk.offset_m / room_m, 1))) / 2 * (LANE_COLUMNS - 3))
    return f"|{' ' * place + '[^]':<{LANE_COLUMNS}}|"
