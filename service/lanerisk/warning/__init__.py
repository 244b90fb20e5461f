"""The warning policy and its rivals. They know only the message."""
