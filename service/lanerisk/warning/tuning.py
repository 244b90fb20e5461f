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
LONGEST_STRAY_S = 1.0  # a tracker that names another region for less between closed eyes was flickering
NCAP_TOTAL_S = 10.0
NCAP_WINDOW_S = 30.0
NCAP_AFRESH_S = 2.0

# AttenD.
ATTEND_GRACE_REGIONS = "mirror", "cluster"
ATTEND_GRACE_S = 1.0

# Ours.
WARNING_HORIZON_S = 5  # a longer --horizon must not bring more warnings
CONFIRMING_CYCLES = 4  # the probability must hold for this long, which a tracker's spike does not
RELEASE = 0.4  # a weaving driver's risk dips between swings; that is one warning, and not two
IMMINENT_S = 0.5  # without gaze, a crossing this soon sounds; any earlier and it nags
IMMINENT_MPS = 0.05  # slower than this is the filter's noise
IMMINENT_P = 0.85  # under 10 false sounds an hour for a normal driver
DRIVING_REGIONS = "mirror", "cluster", "side_window"  # looking there is part of driving, and counts half
SHOULDER_CHECK = {"mirror", "side_window"}
SENSOR_NOTICE_S = 5.0  # long enough to be read

# What `caution_p` and `alert_p` mean.
SOON_S = 2  # about the time that a correction takes
LEAST_CLOSING_MPS = 0.08  # slower, and the driver merely keeps close to the line
LIKELY_P = 0.5  # which then needs this much more
USUAL_RELEASE = 0.7  # for them, and for the rivals
