"""Offline work on drives. The running service never loads it."""
