"""What `fit` returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import MODEL


@dataclass(frozen=True)
class FittedModel:
    """A driver model, to pass as `model=` or to save."""

    text: str = field(repr=False)
    """The model file."""
    notes: list[str]
    """What it rests on, and what the drives could not determine."""
    _outputs: Outputs = field(repr=False, compare=False)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Replaces only an unedited model, unless it is forced to, and never a file that was fitted to."""
        outputs = Outputs(self._outputs.recordings, self._outputs.settings, force)
        with outputs.text(Path(path).expanduser(), MODEL) as file:
            file.write(self.text)
