"""The filter's tuning. What is fitted to drives is in the model file instead."""

# The prior, as standard deviations: wide enough for any lane keeper on a motorway.
UNSEEN_OFFSET_M = 1.0
UNSEEN_HEADING_RAD = 0.01
UNSEEN_STEERING_RAD = 0.01
UNSEEN_CURVATURE_1PM = 1e-3
USUAL_LANE_WIDTH_M = 3.5  # motorway lanes are 3.25 to 3.75 m wide
LANE_WIDTH_SPREAD_M = 0.4

# Process noise.
CALIBRATION_DRIFT_PER_S = 0.003**2, 0.005**2, 0.002**2, 0.02**2  # shares of P0; warmth and load move them
LEAST_STEERING_SCALE = 1 / 3  # times the profile's: from a sports car to a bus
MOST_STEERING_SCALE = 4.0
USUAL_SPEED_MPS = 25.0  # at which the model's [road] holds; a road's radius grows with its speed squared
SLOWEST_ROAD_MPS = 8.0  # beyond these, speed says no more about the road
FASTEST_ROAD_MPS = 40.0
LANE_LOST_S = 2.0  # dead reckoning is no better than the prior after this

# Gating.
GATE_SD = 4.0  # a Gaussian sensor fails it once in 16,000 samples
SPIKE_SD = 3.0  # a marking beyond this is taken for a spike, which the camera's error absorbs
CAMERA_PATIENCE_S = 0.25  # outlasts a tracker's spike, and ends before the signal is stale
BIAS_INFLATION = 0.1  # the share of a lasting innovation's square that goes to the sensor's bias
LEAST_MISS_M = 0.1  # a marking that forces the gate is taken to have been missed by this much more
SLOWEST_MISS_MPS = 5.0  # keeps the heading that would explain it finite
MISSED_STEERING_RAD = 0.02  # about a brisk correction
NARROWEST_LANE_M = 2.2  # two markings outside these make no lane
WIDEST_LANE_M = 5.2

# Lane changes.
LANE_JUMP_TOLERANCE = 0.3  # of the lane's width; neighbouring lanes differ by less
LANE_JUMP_ASTRIDE_M = 0.8  # cameras switch lanes while the marking is under the car
NEXT_LANE_M = 0.1  # the standard deviation of the new lane's half width

# Adaptive noise.
NOISE_MEMORY_S = 2.0  # markings get better and worse within seconds
LONGEST_NOISE_STEP_S = 0.1  # a sample after a dropout counts for no more than any other
LEAST_NOISE_FACTOR = 0.05  # on R: 0.22 to 5 times the model's standard deviation
MOST_NOISE_FACTOR = 25.0
MANOEUVRE_SD = 3.0  # innovations that keep one sign beyond this mean a manoeuvre
MANOEUVRE_MEMORY_S = 0.3  # about the rise of a swerve
MANOEUVRE_GAIN = 1.5  # process noise for each further standard deviation
MOST_PROCESS_NOISE_SCALE = 10.0  # follows an evasive swerve
SHARED_ERROR_MEMORY_S = 20.0  # of the size of the error that both markings share
SHARED_ERROR_PRIOR_S = 1.0  # the model's counts for this much driving
SHARED_ERROR_SHARE = 0.3  # of the kinks' variance; the rest is jitter and steering
LEAST_SHARED_FACTOR = 0.01  # on its variance: a simulator's markings are exact

# Learning the driver. Errors of successive forecasts overlap, so each is only a part of an observation.
UPDATE_STEPS = 5
EVIDENCE_PS = 0.3  # independent observations in a second of driving
DRIVER_MEMORY_S = 150.0  # a driver's style and noise change with the road and with fatigue
NOISE_PRIOR_S = 20.0  # the model's noise counts for this much driving
SPREAD_MEMORY_S = 100.0  # over this a stranger becomes a known driver: the tails narrow, the prior fades
NOISE_SHARE = 0.86  # the errors also hold the glances, lapses and tails that the roll-out adds
LEAST_SEEN = 0.4  # of an error's variance; the rest of the truth's is hidden from the filter
LARGEST_SQUARE = 9.0  # one error counts for no more than three standard deviations
LEAST_LATERAL_SPEED_MPS = 0.03  # standard deviations; real drivers have 0.1 to 0.25
MOST_LATERAL_SPEED_MPS = 0.8
VOLATILITY_MEMORY_S = 8.0  # errors come in clusters
VOLATILITY_POWER = 0.15  # well under a half, since little of a cluster outlasts the horizon
BEND_MEMORY_S = 3.0  # turning that is slower than this is the road's
USUAL_TURNING_MPS2 = 0.14  # the median RMS of the rest in the 100-Car clips
LEAST_TURNING, MOST_TURNING = 0.05, 25.0  # in its squares; a swerve counts for no more
TURNING_PRIOR_S, TURNING_MEMORY_S = 2.0, 15.0
TURNING_POWER = 0.2  # of that mean square in a stranger's noise, as in those clips
HABIT_PRIOR_S = 20.0  # the lane's centre counts for this much driving
HABIT_MEMORY_S = 300.0
LANE_CHANGE_JUMP_M = 2.0  # between two updates
LANE_CHANGE_S = 4.0  # from its start until the camera follows the car into the next lane
SETTLING_S = 2.0  # and from then until the car keeps its lane again
CORRECTION_MEMORY_S = 0.4  # about the length of one correction
LAPSE_EVIDENCE_PS = 1.2  # independent observations of it in a second
URGENCY_AHEAD_S = 1.5  # about as far as drivers look
URGENCY_FROM_M = 0.15  # from a marking, that far ahead
URGENCY_RISE_M = 0.5  # and it is full this much further out
LAPSE_KEPT_ON_LOOK = 0.3  # a look back at the road ends most lapses, but a brief one need not
