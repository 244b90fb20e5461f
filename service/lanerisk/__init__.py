"""Real-time lane-departure probability for a distracted driver."""
