"""Roads, cars and what their drivers see. Left is positive."""
