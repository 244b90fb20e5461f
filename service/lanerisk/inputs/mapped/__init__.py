"""Sources of named columns, read with a profile that has a [time] table."""
