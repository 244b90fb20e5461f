"""Passes the message on to a prototype, as CAN frames or UDP. It knows nothing but the message."""
