// What the top of the screen says. A banner is { look, side, headline, detail }; its look names its sign.

const words = await (await fetch("words.json")).json();

const spelt = (table, code) => (Object.hasOwn(table, code) ? table[code] : String(code).replaceAll("_", " "));
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const gazeName = (code) => spelt(words.gaze, code ?? "unknown");

export const NO_SIGNAL = { look: "lost", headline: "No signal", detail: "The service is silent, so warnings are off" };
export const UNREADABLE = {
  look: "lost",
  headline: "Unreadable signal",
  detail: "The messages are not lanerisk's, so warnings are off",
};

export function statusBanner({ status, reasons }) {
  const detail = capitalised(reasons.map((code) => spelt(words.reasons, code)).join(" · "));
  if (status === "ok") return { look: "calm", headline: "Watching lane and driver", detail };
  if (status === "degraded") return { look: "calm", headline: "Watching with fewer sensors", detail };
  if (status === "inactive") return { look: "paused", headline: "Lane forecast paused", detail };
  return { look: "notice", headline: "Lane forecast unavailable", detail };
}

export function warningBanner({ warning, warning_side: side, warning_cause: cause }) {
  const banner = (headline, detail) => ({ look: warning, side, headline: headline.trim(), detail });
  const drifting = `Drifting ${side ?? ""}`;
  switch (cause) {
    case "drift":
      return banner(drifting, "Lane departure likely");
    case "distracted_drift":
      return banner(drifting, "Look at the road");
    case "eyes_off":
      return banner("Look at the road", side ? drifting : "Eyes away too long");
    case "line_crossing":
      return banner(`Crossing ${side ?? "line"}`, "About to cross the marking");
    case "gaze_lost":
      return { look: "notice", headline: "Eye tracker lost", detail: "Distraction cannot be detected" };
    default:
      return banner(`${warning} ${side ?? ""}`, cause ?? "");
  }
}

/** A baseline drive shows only that the service is working, since a sight changes driving as a sound does. */
export function silentBanner({ look, headline, detail }) {
  const fault = look === "lost" ? headline : look === "notice" ? `${headline}. ${detail}` : null;
  return { look: "paused", headline: "Silent mode: no warnings", detail: fault ?? "The service is running" };
}
