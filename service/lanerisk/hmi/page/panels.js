// The words and numbers on the screen. Without a message, each says that it is not known.

import { gazeName } from "./banner.js";

const part = (id) => document.getElementById(id);

function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

function setSign(id, name) {
  if (part(id).getAttribute("href") !== `#${name}`) part(id).setAttribute("href", `#${name}`);
}

function percent(chance) {
  if (chance < 0.01) return "<1%";
  return chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`;
}

export function drawBanner({ look, side, headline, detail }) {
  Object.assign(document.body.dataset, { look, side: side ?? "" });
  setSign("sign", look);
  write("headline", headline);
  write("detail", detail);
}

export function drawReadings(message) {
  const { p_departure: chance, path, p_by_second: bySecond, gaze, eyes_off_s: awayS, speed_mps } = message ?? {};
  const horizonS = path?.time_s.at(-1) ?? bySecond?.length;
  write("chance", chance == null ? "–" : percent(chance));
  write("horizon", `lane departure\n${chance == null ? "not known" : horizonS ? `within ${horizonS} s` : "risk"}`);

  const eyes = (gaze ?? "unknown") === "unknown" ? "unknown" : gaze === "road" ? "road" : "away";
  part("eyes").dataset.eyes = eyes;
  setSign("eye", eyes);
  write("gaze", gazeName(gaze));
  write("glance", awayS > 0 ? `${awayS.toFixed(1)} s` : "");
  write("speed", speed_mps == null ? "" : `${Math.round(speed_mps * 3.6)} km/h`);
}
