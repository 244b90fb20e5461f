// The test for a parked car: each warning on each side, then the loss of the service.

import { NO_SIGNAL, warningBanner } from "./banner.js";

const STEP_MS = 1500;
const PARKED_UNDER_MPS = 1;

const STEPS = [
  ["caution", "drift", "left"],
  ["caution", "drift", "right"],
  ["alert", "distracted_drift", "left"],
  ["alert", "distracted_drift", "right"],
  ["alert", "eyes_off", null],
  ["caution", "gaze_lost", null],
]
  .map(([warning, warning_cause, warning_side]) => warningBanner({ warning, warning_cause, warning_side }))
  .concat(NO_SIGNAL)
  .map((banner, i, all) => ({ ...banner, detail: `Test ${i + 1} of ${all.length}` }));

/** A car that has moved must be seen to stand. Before that, as on a desk, no speed is needed. */
export function mayRehearse(message) {
  const speedMps = message?.speed_mps;
  const isMoving = Math.abs(speedMps) >= PARKED_UNDER_MPS;
  if (isMoving) sessionStorage.hasMoved = true; // which outlasts a reload
  const isParked = speedMps == null ? !sessionStorage.hasMoved : !isMoving;
  return isParked && (message?.warning ?? "none") === "none";
}

export class Rehearsal {
  banner = null;
  #timer;

  constructor(onStep) {
    this.onStep = onStep;
  }

  start(step = 0) {
    this.banner = STEPS[step] ?? null;
    if (this.banner) this.#timer = setTimeout(() => this.start(step + 1), STEP_MS);
    this.onStep();
  }

  stop() {
    clearTimeout(this.#timer);
    this.banner = null;
  }
}
