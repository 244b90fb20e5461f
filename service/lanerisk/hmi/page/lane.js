// The lane from above. Across it the scale is metres; along it, seconds ahead.

const UNITS_PER_M = 56;
const HORIZON_UNITS = 276;
const VIEW_TOP_UNITS = -290;
const VIEW_HEIGHT_UNITS = 360;
const CAR_DRAWING_UNITS = 100;
const USUAL_CAR_WIDTH_M = 1.8;

const part = (selector) => document.querySelector(`#lane ${selector}`);
const across = (offsetM) => -offsetM * UNITS_PER_M;
let ruledHorizonS = 0;

export function drawLane(message, whyNot) {
  const known = message?.offset_m != null && message.lane_width_m != null;
  part("#scene").setAttribute("visibility", known ? "visible" : "hidden");
  part("#no-lane").textContent = known ? "" : whyNot;
  part("#fan-key").classList.toggle("idle", !(known && message.path));
  if (!known) return;

  const left = across(message.lane_width_m / 2);
  part("#tarmac").setAttribute("x", left);
  part("#tarmac").setAttribute("width", -2 * left);
  part(".marking.left").setAttribute("d", `M${left} -900V900`);
  part(".marking.right").setAttribute("d", `M${-left} -900V900`);

  const carWidthM = message.car_width_m ?? USUAL_CAR_WIDTH_M;
  const turnDeg = (-(message.heading_rad ?? 0) * 180) / Math.PI;
  const scale = (carWidthM * UNITS_PER_M) / CAR_DRAWING_UNITS;
  part("#car").setAttribute("transform", `translate(${across(message.offset_m)}) rotate(${turnDeg}) scale(${scale})`);
  drawFan(message.path, message.offset_m, carWidthM);
}

function drawFan(path, offsetM, carWidthM) {
  const horizonS = path?.time_s.at(-1) ?? 0;
  const points = (offsetsM, shiftM) => [
    `${across(offsetM + shiftM)} 0`,
    ...path.time_s.map((timeS, i) => `${across(offsetsM[i] + shiftM)} ${(-timeS / horizonS) * HORIZON_UNITS}`),
  ];
  const band = (marginM) => `M${points(path.p95_m, marginM)},${points(path.p05_m, -marginM).reverse()}Z`;
  // The bands are of the car's centre, but it is its side that crosses a marking.
  part("#swept").setAttribute("d", horizonS ? band(carWidthM / 2) : "");
  part("#fan").setAttribute("d", horizonS ? band(0) : "");
  part("#median").setAttribute("d", horizonS ? `M${points(path.p50_m, 0)}` : "");
  if (horizonS !== ruledHorizonS) ruleSeconds(horizonS);
}

function ruleSeconds(horizonS) {
  const stepS = Math.ceil(horizonS / 6);
  let rules = "";
  for (let second = stepS; second > 0 && second <= horizonS; second += stepS) {
    const y = `${(100 * ((-second / horizonS) * HORIZON_UNITS - VIEW_TOP_UNITS)) / VIEW_HEIGHT_UNITS}%`;
    rules += `<line x2="100%" y1="${y}" y2="${y}"/><text x=".5em" y="${y}" dy="1.2em">${second} s</text>`;
  }
  part("#seconds").innerHTML = rules;
  ruledHorizonS = horizonS;
}
