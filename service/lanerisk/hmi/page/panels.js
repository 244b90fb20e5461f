// The words and numbers on the screen. Without a message, each says that it is not known.

const words = await (await fetch("words.json")).json();

const part = (id) => document.getElementById(id);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
let drawnFaults = "[]";

export function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

function setSign(id, name) {
  if (part(id).getAttribute("href") !== `#${name}`) part(id).setAttribute("href", `#${name}`);
}

function percent(chance) {
  if (chance < 0.01) return "<1%";
  return chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`;
}

export function drawBanner({ look, side, headline, detail = "", faults = [] }) {
  Object.assign(document.body.dataset, { look, side: side ?? "" });
  setSign("sign", look);
  write("headline", headline);
  write("detail", detail);
  if (JSON.stringify(faults) === drawnFaults) return;
  drawnFaults = JSON.stringify(faults);
  part("faults").replaceChildren(...faults.flatMap(({ fault, check }) => [element("dt", fault), element("dd", check)]));
}

export function drawReadings(message) {
  const { p_departure: chance, path, p_by_second: bySecond, eyes_off_s: awayS, speed_mps } = message ?? {};
  const horizonS = path?.time_s.at(-1) ?? bySecond?.length;
  write("chance", chance == null ? "–" : percent(chance));
  write("horizon", `lane departure\n${chance == null ? "not known" : horizonS ? `within ${horizonS} s` : "risk"}`);

  const gaze = message?.gaze ?? "unknown";
  const eyes = gaze === "unknown" || gaze === "road" ? gaze : "away";
  const away = awayS > 0 ? `${awayS.toFixed(1)} s` : "";
  part("eyes").dataset.eyes = eyes;
  setSign("eye", eyes);
  write("gaze", Object.hasOwn(words.gaze, gaze) ? words.gaze[gaze] : String(gaze));
  write("glance", away && (eyes === "unknown" ? `looked away ${away} ago` : `off the road for ${away}`));
  write("speed", speed_mps == null ? "" : `${Math.round(speed_mps * 3.6)} km/h`);
}
