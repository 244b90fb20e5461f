"""Whether a recording or a live bus, and a vehicle profile, are fit to use."""
