"""The warning rules' fixed limits. Those that users set are in `WarningConfig`."""

# EU 2023/2590.
FAST_FROM_MPS = 50 / 3.6 - 1e-3  # less a DBC's rounding
TOWN_FROM_MPS = 20 / 3.6 - 1e-3
LONGEST_GLANCE_S = 3.5
LONGEST_TOWN_GLANCE_S = 6.0
DOWNWARD_REGIONS = "cluster", "console", "object", "off_road"

# Euro NCAP.
NCAP_GLANCE_S = 3.0
NCAP_CLOSED_S = 1.0  # the shortest microsleep
NCAP_TOTAL_S = 10.0
NCAP_WINDOW_S = 30.0
NCAP_AFRESH_S = 2.0

# AttenD.
ATTEND_GRACE_REGIONS = "mirror", "cluster"
ATTEND_GRACE_S = 1.0

# Ours.
SOON_S = 2  # warnings go by the probability within about the time that a correction takes
LEAST_CLOSING_MPS = 0.08  # chosen on the 100-Car clips
LIKELY_P = 0.5  # what a car that is not closing on the marking needs on top
IMMINENT_S = 0.5  # without gaze, a crossing this soon sounds; any earlier and it nags
IMMINENT_MPS = 0.15  # slower, and it is a driver who hugs the line
DRIVING_REGIONS = "mirror", "cluster", "side_window"  # looking there is part of driving, and counts half
SHOULDER_CHECK = {"mirror", "side_window"}
SENSOR_NOTICE_S = 5.0  # long enough to be read
