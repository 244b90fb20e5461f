"""The formats that a table can be written in."""

from enum import StrEnum


class Format(StrEnum):
    """Each is also a suffix and, but for CSV, an extra."""

    CSV = "csv"
    PARQUET = "parquet"
    MF4 = "mf4"
    MCAP = "mcap"
