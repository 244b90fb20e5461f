"""Scores models and rival rules on drives."""
