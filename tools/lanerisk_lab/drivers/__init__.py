"""Everything that can take the wheel."""
