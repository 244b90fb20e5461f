// The banner of a baseline drive. A sight changes driving as a sound does, so only broken equipment changes it.

import { faultsOf } from "./faults.js";

const WORKING = { look: "paused", headline: "Silent mode: no warnings", detail: "The service is running" };
const BROKEN = /^(no_speed|gaze_stale|gaze_missing)$/;
// A lane change or a turn of the head causes these too, but not for long.
const SUSPECT = /^(no_markings|filter_reset|sensors_disagree|gaze_invalid|.*_implausible)$/;
const SUSPECT_FOR_MS = 5000;

let sinceMs = new Map();

export function silentBanner(message, absence) {
  const [reasons, nowMs] = [message?.reasons ?? [], performance.now()];
  sinceMs = new Map(reasons.map((code) => [code, sinceMs.get(code) ?? nowMs]));
  if (!message) return { ...absence, detail: "Silent mode. Check that the service runs" };
  const hasLasted = (code) => nowMs - sinceMs.get(code) >= SUSPECT_FOR_MS;
  const grave = reasons.filter((code) => BROKEN.test(code) || (SUSPECT.test(code) && hasLasted(code)));
  const sensors = faultsOf(grave.includes("no_speed") ? reasons : grave).map(({ sensor }) => sensor);
  const faults = faultsOf(reasons).filter(({ sensor }) => sensors.includes(sensor));
  return faults.length ? { look: "notice", headline: "Sensor fault", faults } : WORKING;
}
