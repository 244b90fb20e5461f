"""Where the risk goes: ZeroMQ and CSV."""
