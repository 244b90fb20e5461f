// The last 30 s of probability and glances. What was not known is a gap, never a zero.

const SPAN_MS = 30_000;
const WIDTH = 300;
const HEIGHT = 100;
const GLANCE_ROW = 109;

const moments = [];

export function drawPast(message) {
  const nowMs = performance.now();
  moments.push({ atMs: nowMs, chance: message?.p_departure, away: message?.eyes_off_s > 0 && message.gaze !== "unknown" });
  while (moments[0].atMs < nowMs - SPAN_MS) moments.shift();

  const x = ({ atMs }) => (WIDTH * (1 - (nowMs - atMs) / SPAN_MS)).toFixed(1);
  const trace = (run) => run.map((moment) => `${x(moment)} ${(HEIGHT * (1 - moment.chance)).toFixed(1)}`);
  const known = runs((moment) => moment.chance != null);
  draw("past-line", known, (run) => `M${trace(run)}`);
  draw("past-area", known, (run) => `M${x(run[0])} ${HEIGHT},${trace(run)}V${HEIGHT}Z`);
  draw("past-glances", runs((moment) => moment.away), (run) => `M${x(run[0])} ${GLANCE_ROW}H${x(run.at(-1))}`);
}

function runs(holds) {
  const found = [];
  moments.forEach((moment, i) => {
    if (!holds(moment)) return;
    if (i === 0 || !holds(moments[i - 1])) found.push([]);
    found.at(-1).push(moment);
  });
  return found;
}

function draw(id, found, outline) {
  document.getElementById(id).setAttribute("d", found.map(outline).join(""));
}
