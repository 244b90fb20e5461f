"""Real-time lane-departure probability for a distracted driver. docs/python.md describes these names.

Each is loaded when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lanerisk.api.evaluation import Scores, evaluate
    from lanerisk.api.fitted_model import FittedModel
    from lanerisk.api.fitting import fit
    from lanerisk.api.recordings import decode, replay
    from lanerisk.api.stepping import Monitor
    from lanerisk.api.studies import Study, analyse_study
    from lanerisk.api.subscription import subscribe
    from lanerisk.errors import InputError
    from lanerisk.message import Risk

__all__ = [
    "FittedModel", "InputError", "Monitor", "Risk", "Scores", "Study", "analyse_study", "decode", "evaluate",
    "fit", "replay", "subscribe",
]  # fmt: skip

_MODULES = {
    "FittedModel": "api.fitted_model",
    "InputError": "errors",
    "Monitor": "api.stepping",
    "Risk": "message",
    "Scores": "api.evaluation",
    "Study": "api.studies",
    "analyse_study": "api.studies",
    "decode": "api.recordings",
    "evaluate": "api.evaluation",
    "fit": "api.fitting",
    "replay": "api.recordings",
    "subscribe": "api.subscription",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'lanerisk' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"lanerisk.{_MODULES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
