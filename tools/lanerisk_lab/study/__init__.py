"""Measures, experiments and exported drives."""
