"""The service in real time: its loop, and what keeps it going in a vehicle."""
