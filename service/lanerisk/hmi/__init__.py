"""The warning display. It knows only the published JSON message."""

from pathlib import Path

PAGE = Path(__file__).with_name("page")
