"""The conditional estimator's tuning. It sets the variance and the speed, and cannot bias the forecast."""

STRIDE_DOUBLINGS = 3
STRIDE_STEPS = 2**STRIDE_DOUBLINGS  # of the search for the critical time; risk changes little in 0.3 s
BLOCK_STEPS = 4  # over which the direction of noise is constant; a car feels no finer detail
FOCUS = 0.45  # how fast a time's weight falls with each standard deviation that it is safer than the worst
LEAST_DENSITY = 0.75  # of drawing the lowest noise scales; it bounds the importance weights
TILT = 3  # the density rises as the scale's quantile to this power
LATTICE_WEIGHTS = 0.4, 0.1, 0.04, 0.6, 0.01, 0.04, 0.08, 0.01  # how much each dimension matters, by trial
LATER_WEIGHT = 0.005  # of the fourth switch of gaze, and halved for each after it
LEAKAGE = 1.1  # by trial: even the quiet frequencies hold a little of the strong effects
POOL_ROWS = 1 << 17  # of normals: 8 MB, so that two cycles rarely share any
WINDOW_SHIFT_ROWS = 61  # between SIMD vectors: a normal then drives another shock, 0.6 s later
