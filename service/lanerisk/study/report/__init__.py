"""One drive as a self-contained page."""
