"""The error that users are meant to see."""


class InputError(Exception):
    """Bad input. Its one message names the file, the place, the cause and the remedy."""
