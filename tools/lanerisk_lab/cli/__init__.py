"""The command `lanerisk-lab`."""
