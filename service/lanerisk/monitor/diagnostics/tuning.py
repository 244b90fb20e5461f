"""The diagnostics' tuning, chosen to cost clean driving next to nothing. docs/faults.md has the price."""

# Timeouts.
SHORTEST_STALE_S = 0.3  # three periods of a 10 Hz camera
STALE_PERIODS = 3  # two lost frames in a row are no fault
LONGEST_PERIOD_S = 1.0  # of all but the switches; sparser samples mean a failing bus
REMEMBERED_INTERVALS = 5  # their median is the period, which one dropout does not stretch

# Frozen signals.
TREMBLE_MEMORY_S = 5.0  # a sensor can go quiet on a smooth road
LEAST_REVERSALS = 5.0  # within that memory; a coarse or noise-free signal has fewer

# Smoothing, and the rate-of-change check.
MEDIAN_CYCLES = 7  # removes one spike of a camera at 8 Hz
STAGE_S = 0.25  # of three low-pass stages: passes a driver's weave, and not a camera's jitter
SETTLING_S = 1.2  # five times that
LARGEST_SPEED_STEP_MPS = 4.0  # between two samples; `measurements` has the other sensors'
JUMP_MEMORY_S = 0.6  # so that garbage is forgotten within half a second
ERRATIC_JUMPS = 4.0  # a spike is two jumps, so two spikes are not yet erratic
STEADY_JUMPS = 2.0  # hysteresis
LONE_JUMPS = 1.2  # a new offset or a lane change is one jump

# The stuck-at check.
LAG_S = 0.8  # of the smoothing; until then the others still show how the sensor itself last moved
RESOLUTIONS = 1.5  # a coarse sensor may stand still while the truth moves by this many of its steps
COARSEST_STEPS = 0.1, 0.1, 0.01, 5e-4, 0.03, 0.01  # of each sensor; a larger step is motion, not resolution
STEP_RATE_PER_S = 0.27 / STAGE_S  # the peaks of the smoothing's first and second derivatives after a step
STEP_ACCELERATION_PER_S2 = 0.23 / STAGE_S**2
CAMERA_PERIOD_S = 0.2  # at worst; a moving marking steps by its speed times this
HEADING_BIAS_MEMORY_S = 30.0  # long against a drift to the marking
HEADING_BIAS_SETTLED_S = 4.0  # by then it is known to 0.02 m/s
STEADY_MPS2 = 0.25  # with less acceleration across the lane, the car's turning is the road's

# The residual check.
BASELINE_S = 8.0  # how soon an offset between two sensors becomes their bias
FAULTY_BASELINE_S = 60.0  # and how soon once it has failed the check
RESIDUAL_DEBOUNCE_S = 0.4  # outlasts a spike and a camera's delay
SCATTERS = 5.0  # a noisy pair is allowed this many of its mean absolute residuals: 4 standard deviations
MOST_SCATTER = 0.15  # m/s or m/s²; a fault must not pass for noise
UNSEEN_BEND_MPS2 = 3.0  # without curvature: more than a road's bends change in TREND_S

# The gain check.
EXACT_RATIO = 1.5  # allowed where physics makes two sizes equal; slip and roll stay well under it
STEERED_RATIO = 3.0  # and for steering, whose gain is known only roughly
WRONG_SPEED_RATIO = 4.0  # a speed in km/h is 3.6 times too large
TREND_S = 1.5  # slower changes are taken out, and the biases with them
GAIN_MEMORY_S = 10.0  # a few of a driver's corrections
SIGN_MEMORY_S = 30.0  # without curvature only the sign can be checked, and that takes longer
LEAST_EVIDENCE = 0.6  # the share of a memory before any verdict
LEAST_MOTION = 0.025  # m/s or m/s²; less is noise
MOST_MOTION = 0.12  # more counts as this much, so that one event decides nothing
SURE_EVIDENCE_S = 12.0  # with less, noise moves the gain further, and the ratio allowed is wider
CLEAR_CORRELATION = 0.8  # bounds the gain's error to a quarter
LOST_CORRELATION = 0.5  # hysteresis
FLIPPED_CORRELATION = -0.28  # no 100-Car clip falls under -0.15
UPRIGHT_CORRELATION = -0.1  # hysteresis

# The range check of the lane's width.
LEAST_PLAUSIBLE_WIDTH_M, MOST_PLAUSIBLE_WIDTH_M = 2.0, 6.0  # a usual lane, halved or doubled, lies outside
LONGEST_ODD_WIDTH_S = 3.0  # a real lane is wider for a moment where another joins it

# Healing.
SHORTEST_HEALING_S = 0.25  # so that `ok` returns within 1 s of a burst of garbage
RELAPSE_S = 4.0  # a sensor that fails again this soon must pass for longer, so that it does not flap
BACK_OFF = 6.0  # this many times as long
LONGEST_HEALING_S = 25.0  # bridges the straight between two bends
