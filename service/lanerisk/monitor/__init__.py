"""Samples in, one Risk a cycle out. Touches no socket, file or clock."""
