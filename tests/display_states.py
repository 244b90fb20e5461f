"""Each kind of message that the service sends, and a script that looks at each on the display."""

from browser import UNREADABLE_TEXT
from lanerisk.samples import Gaze

CALM = {
    "schema": 1,
    "status": "ok",
    "reasons": [],
    "p_departure": 0.12,
    "warning": "none",
    "warning_side": None,
    "warning_cause": None,
    "gaze": "road",
    "eyes_off_s": 0.0,
    "offset_m": 0.0,
    "heading_rad": 0.0,
    "speed_mps": 25.0,
    "lane_width_m": 3.6,
    "car_width_m": 1.8,
    "path": {"time_s": [2.5, 5.0], "p05_m": [-0.1, -0.2], "p50_m": [0.0, 0.0], "p95_m": [0.1, 0.2]},
}
BLIND = dict.fromkeys(["p_departure", "offset_m", "lane_width_m", "path"])
CAMERA = "left_line", "right_line", "heading", "curvature"
SIGNALS = "speed", "steering", "yaw_rate", "left_quality", "right_quality", *CAMERA, "gaze"
SIGNALS += "turn_signal", "assist", "braking"
SIZES = (320, 568), (390, 844), (667, 375), (800, 480), (768, 1024), (1024, 768), (1920, 720)


def unavailable(*reasons):
    return BLIND | {"status": "unavailable", "reasons": reasons}


SILENT_BUS = unavailable("no_speed", "no_markings", *(f"{name}_stale" for name in SIGNALS))
SILENT_BUS |= {"speed_mps": None, "gaze": "unknown", "eyes_off_s": None}
FAULTS = [f"{name}_{condition}" for name in SIGNALS for condition in ("stale", "invalid")]
FAULTS += [f"{name}_implausible" for name in (*CAMERA, "steering", "yaw_rate")]
FAULTS += ["gaze_missing", "lane_width_assumed"]
WORST = "assist_invalid", "right_line_implausible", "gaze_invalid"
STATES = [
    CALM | changes
    for changes in (
        {},
        SILENT_BUS,
        *(unavailable(reason, *WORST) for reason in ("no_speed", "no_markings", "sensors_disagree")),
        unavailable("filter_reset"),
        *({"status": "degraded", "reasons": [reason]} for reason in FAULTS),
        *(
            {"status": "inactive", "reasons": [reason, *WORST], "p_departure": None, "path": None}
            for reason in ("low_speed", "signalled_lane_change", "lane_centring")
        ),
        *({"gaze": gaze.name.lower(), "eyes_off_s": 123.4, "p_departure": 1.0} for gaze in Gaze),
        *(
            {"warning": level, "warning_side": side, "warning_cause": cause}
            for level in ("caution", "alert")
            for side in ("left", "right", None)
            for cause in ("drift", "distracted_drift", "eyes_off", "line_crossing", "gaze_lost")
        ),
        {"speed_mps": 0.0},
        {"schema": 2},
    )
]

# Each is handed to the page's own socket, since waiting for them to be published would take minutes.
UNREADABLE_IN_STATES = f"""async states => {{
    const {{ send }} = WebSocket.prototype;
    const socket = await new Promise(found => WebSocket.prototype.send = function () {{ found(this) }});
    const unreadable = states.flatMap(state => {{
        const data = JSON.stringify(state);
        socket.onmessage({{ data }});
        socket.onmessage({{ data }}); // the page discards an answer that comes after a pause
        const isShown = document.body.dataset.look !== "lost";
        return isShown === (state.schema === 1) ? ({UNREADABLE_TEXT})(12) : [`not shown: ${{data}}`];
    }});
    WebSocket.prototype.send = send;
    socket.send("next");
    return [...new Set(unreadable)];
}}"""
