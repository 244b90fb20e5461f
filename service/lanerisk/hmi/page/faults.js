// The service's reasons, grouped by sensor: for each, its gravest fault and what to check.

const CABLE = "Check its cable";
const WIRING = "Check wiring, profile";
const CAR_SIGNAL = "(speed|steering|yaw_rate|turn_signal|assist|braking)";
const CAMERA_SIGNAL = "(left_line|right_line|left_quality|right_quality|heading|curvature)";
const SIGNAL_NAMES = { left_quality: "left line", right_quality: "right line", assist: "lane centring" };

// Each row is [the reasons that it needs, the fault, what to check]. A sensor's first row that applies is shown.
const SENSORS = {
  car: [
    [["speed_stale", "(?:steering|yaw_rate|turn_signal|assist|braking)_stale"], "CAN bus silent", CABLE],
    [["no_speed"], "No speed signal", "Check CAN, profile"],
    [["sensors_disagree"], "Sensors disagree", "Check signs, units"],
    [[`${CAR_SIGNAL}_implausible`], "$1 implausible", WIRING],
    [[`${CAR_SIGNAL}_stale`], "$1 silent", "Check the CAN bus"],
    [[`${CAR_SIGNAL}_invalid`], "$1 invalid", "Check the sensor"],
  ],
  camera: [
    [["no_markings", "(?:left|right)_line_stale"], "Lane camera silent", CABLE],
    [[`${CAMERA_SIGNAL}_implausible`], "$1 implausible", WIRING],
    [["no_markings"], "No lane markings", "Check camera's view"],
    [["filter_reset"], "Finding the lane", "Takes a moment"],
    [[`${CAMERA_SIGNAL}_stale`], "$1 silent", "Check the camera"],
    [["(left|right)_(?:line|quality)_invalid"], "$1 line not seen", "Using the other line"],
    [["lane_width_assumed"], "One line seen", "Lane width assumed"],
    [[`${CAMERA_SIGNAL}_invalid`], "$1 invalid", "Check the camera"],
  ],
  tracker: [
    [["gaze_stale"], "Eye tracker silent", CABLE],
    [["gaze_missing"], "No eye tracker", "Check that it runs"],
    [["gaze_invalid"], "Eyes not found", "Check tracker's view"],
  ],
};

export const PAUSES = { low_speed: "low speed", signalled_lane_change: "lane change", lane_centring: "lane centring" };

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const spaced = (code) => code.replaceAll("_", " ");

const ROWS = Object.entries(SENSORS).flatMap(([sensor, rows]) =>
  rows.map(([needs, fault, check]) => ({ sensor, needs: needs.map((code) => RegExp(`^${code}$`)), fault, check })),
);

/** A list of { sensor, fault, check }. Reasons that a later release may add are listed as they come. */
export function faultsOf(reasons) {
  const faults = [];
  for (const { sensor, needs, fault, check } of ROWS) {
    const found = needs.map((need) => reasons.map((code) => need.exec(code)).find(Boolean));
    if (!found.every(Boolean) || faults.at(-1)?.sensor === sensor) continue;
    const signal = found[0][1] ?? "";
    faults.push({ sensor, fault: capitalised(fault.replace("$1", SIGNAL_NAMES[signal] ?? spaced(signal))), check });
  }
  const isKnown = (code) => Object.hasOwn(PAUSES, code) || ROWS.some(({ needs }) => needs[0].test(code));
  const others = reasons.filter((code) => !isKnown(code)).map(spaced);
  return others.length ? [...faults, { sensor: "other", fault: capitalised(others.join(", ")), check: "" }] : faults;
}
