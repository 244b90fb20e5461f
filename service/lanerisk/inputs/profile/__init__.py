"""CAN databases and vehicle profiles in; a decoder from frames to samples out."""
