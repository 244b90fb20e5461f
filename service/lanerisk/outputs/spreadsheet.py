"""Keeps users' text from running as a formula when a table is opened in a spreadsheet."""

TEXT_GUARD = "'"


def guarded(text: str) -> str:
    """Removing one leading TEXT_GUARD undoes it."""
    return TEXT_GUARD + text if text.lstrip().startswith(("=", "+", "-", "@", TEXT_GUARD)) else text
