"""Arguments and wiring for the `lanerisk` command."""
