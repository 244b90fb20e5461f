"""The extended Kalman filter, its measurements, gating and adaptation."""
