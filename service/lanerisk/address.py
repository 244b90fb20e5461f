"""Where the service and its subscribers meet, unless they are told otherwise."""

DEFAULT_ADDRESS = "tcp://127.0.0.1:5557"
