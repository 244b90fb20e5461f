"""Recordings: finding the drives among files, joining each drive's files, and replaying them."""
