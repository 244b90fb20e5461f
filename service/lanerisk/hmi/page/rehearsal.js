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
  .map((banner, i, all) => ({ ...banner, detail: `Test ${i + 1} of ${all.length} · ${banner.detail}` }));

/** With no speed to go by, as on a desk, the test is allowed. */
export const mayRehearse = (message) =>
  !message || (message.warning === "none" && Math.abs(message.speed_mps ?? 0) < PARKED_UNDER_MPS);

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
