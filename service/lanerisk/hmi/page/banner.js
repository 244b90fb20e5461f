// What the top of the screen says. A banner is { look, side, headline, detail, faults }; its look names its sign.

import { PAUSES, faultsOf } from "./faults.js";

export const NO_SIGNAL = { look: "lost", headline: "No signal", detail: "Warnings are off. Check that the service runs" };
export const UNREADABLE = { look: "lost", headline: "Unreadable signal", detail: "Warnings are off. Check the address" };
export const FINISHED = { look: "done", headline: "Demo finished", detail: "You can close this page" };

export function statusBanner({ status, reasons }) {
  const faults = faultsOf(reasons);
  if (status === "ok") return { look: "calm", headline: "Watching lane and driver", faults };
  if (status === "degraded") return { look: "calm", headline: "Watching with fewer sensors", faults };
  if (status !== "inactive") return { look: "notice", headline: "Lane forecast unavailable", faults };
  const pause = PAUSES[reasons.find((code) => Object.hasOwn(PAUSES, code))];
  return { look: "paused", headline: pause ? `Lane forecast paused: ${pause}` : "Lane forecast paused", faults };
}

export function warningBanner({ warning, warning_side: side, warning_cause: cause, gaze }) {
  const banner = (headline, detail) => ({ look: warning, side, headline: headline.trim(), detail });
  const drifting = `Drifting ${side ?? ""}`;
  switch (cause) {
    case "drift":
      return banner(drifting, warning === "alert" ? "Steer back" : "Lane departure likely");
    case "distracted_drift":
      return banner(drifting, "Look at the road");
    case "eyes_off":
      return banner("Look at the road", side ? drifting : gaze === "eyes_closed" ? "Eyes closed" : "Eyes away too long");
    case "line_crossing":
      return banner(`Crossing ${side ?? "line"}`, "Marking is near");
    case "gaze_lost":
      return { look: "notice", headline: "Eye tracker lost", detail: "Distraction cannot be detected" };
    default:
      return banner(`${warning} ${side ?? ""}`, cause ?? "");
  }
}
