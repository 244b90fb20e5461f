"""Many drives at once, and the tables that sum them up."""
