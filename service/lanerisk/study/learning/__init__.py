"""Learns a model from drives."""
