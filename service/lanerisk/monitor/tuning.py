"""The monitor's tuning. The diagnostics have their own."""

# Activation.
ACTIVE_FROM_MPS = 50 / 3.6 - 1e-3  # where EU 2023/2590 and common lane warnings begin; less a DBC's rounding
ACTIVE_UNTIL_MPS = 45 / 3.6  # hysteresis
LONGEST_SIGNAL_S = 10.0  # a turn signal that stays on for longer has been forgotten
SHORTEST_CHANGE_S = 4.0  # a lane change outlasts a brief tap of the lever
AFTER_SIGNAL_S = 2.0  # many drivers cancel before they have settled
SETTING_OFF_MPS = 0.1  # a lane change passes this lateral speed in its first half second
ASTRIDE_M = 0.8  # a signalled change goes on while the car's middle is this near to a marking
AFTER_ASTRIDE_S = 1.2  # and until the car has straightened in its new lane
LOOK_AHEAD_S = 2.0  # a signal stops counting when, this far ahead, the car's middle would be
STRAYING_M = 1.0  # this near to the other marking: half a car, and a little
BACK_M = 1.25  # hysteresis

# Gaze debouncing.
SHORTEST_LOOK_S = 0.099  # three samples at 30 Hz; the eyes take in nothing in less
LONGEST_FLICKER_S = 1.0  # eyes that are closed before and after a dropout this short were closed during it
LONGEST_BLIND_GLANCE_S = 10.0  # looking down often loses the tracker, so a glance goes on without it

# The filter, outside lane keeping and without gaze.
FREE_STEERING_RETURN_PER_S = 1.0  # the wheel tends back to straight
FREE_MOTOR_NOISE_RADPS = 0.1  # and may go anywhere
FREE_NOISE_SCALE = 4.0  # enough to follow a lane change
ERROR_KEPT_UNSEEN = 0.96  # in a step: the driver's error lasts about a second, as a glance does

# Samples.
LEAST_QUALITY = 0.2 - 1e-9  # of a marking, as in the labels of the 100-Car clips
HARDEST_BRAKING_MPS2 = 15.0  # more than tyres can give
SPEED_NOISE_MPS = 2.0  # wheel slip, and coarse signals

# Calibration.
KEPT_DOUBT = 0.15  # sensors shift while a car is parked, so a start keeps this share of the prior's spread
