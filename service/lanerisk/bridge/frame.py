"""A Risk as the frame LANE_RISK of lanerisk-out.dbc."""

from importlib.resources import files
from typing import Any

from lanerisk.message import Risk

_ID = "1712"


def dbc_text(can_id: int | None = None) -> str:
    text = files("lanerisk_dbc").joinpath("lanerisk-out.dbc").read_text()
    return text if can_id is None else text.replace(f" {_ID} ", f" {can_id} ")


class RiskFrame:
    def __init__(self, can_id: int | None = None) -> None:
        import cantools  # only once python-can has been imported without asammdf

        database: Any = cantools.database.load_string(dbc_text(can_id))
        self._message = database.get_message_by_name("LANE_RISK")
        self._signals = {signal.name: signal for signal in self._message.signals}
        self._codes = {
            name: {str(word): code for code, word in (signal.choices or {}).items()}
            for name, signal in self._signals.items()
        }
        self.id: int = self._message.frame_id

    def encode(self, risk: Risk, counter: int) -> bytes:
        causes, gazes = self._codes["Cause"], self._codes["Gaze"]
        raws = {
            "PDeparture": self._raw("PDeparture", risk.p_departure),
            "Warning": self._codes["Warning"][risk.warning],
            "Side": self._codes["Side"][risk.warning_side or "none"],
            "Status": self._codes["Status"][risk.status],
            "Cause": causes.get(risk.warning_cause or "none", causes["other"]),
            "Gaze": gazes.get(risk.gaze or "unknown", gazes["unknown"]),
            "EyesOff": self._raw("EyesOff", risk.eyes_off_s),
            "Offset": self._raw("Offset", risk.offset_m),
            "Counter": counter % (1 << self._signals["Counter"].length),
        }
        return self._message.encode(raws, scaling=False, strict=False)

    def _raw(self, name: str, value: float | None) -> int:
        """Saturates, so that no value wraps around or turns into the code for an unknown one."""
        if value is None:
            return self._codes[name]["not_available"]
        signal = self._signals[name]
        return round(min(max(value, signal.minimum), signal.maximum) / signal.scale)
