// The alert, from the side of the danger, and the tone that says that the service has gone.

const ALERT = { pitchHz: 1320, wave: "triangle", volume: 0.9, pulses: 3, pulseS: 0.11 };
const LOST = { pitchHz: 440, wave: "sine", volume: 0.5, pulses: 1, pulseS: 0.5 };
const PAUSE_S = 0.05;
const RAMP_S = 0.008; // a sudden edge clicks
const ALERT_EVERY_MS = 1000;
const LOST_AT_MOST_EVERY_MS = 2000;
const PAN = { left: -0.9, right: 0.9 }; // never all the way, in case only one speaker works

const audio = new AudioContext();
let lastAlert = null;
let lastLostMs = -Infinity;

export const isBlocked = () => audio.state !== "running";
export const unblock = () => audio.resume();

function play({ pitchHz, wave, volume, pulses, pulseS }, side) {
  const oscillator = new OscillatorNode(audio, { frequency: pitchHz, type: wave });
  const envelope = new GainNode(audio, { gain: 0 });
  const panner = new StereoPannerNode(audio, { pan: PAN[side] ?? 0 });
  oscillator.connect(envelope).connect(panner).connect(audio.destination);
  let startS = audio.currentTime;
  for (let pulse = 0; pulse < pulses; pulse++, startS += pulseS + PAUSE_S) {
    envelope.gain.setValueAtTime(0, startS).linearRampToValueAtTime(volume, startS + RAMP_S);
    envelope.gain.setValueAtTime(volume, startS + pulseS - RAMP_S).linearRampToValueAtTime(0, startS + pulseS);
  }
  oscillator.start();
  oscillator.stop(startS);
  return oscillator;
}

/** Called with every banner: an alert sounds at once, and again for as long as it lasts. */
export function accompany({ look, side }) {
  const nowMs = performance.now();
  // A sound scheduled while blocked would play later, when it is no longer true.
  if (look !== "alert" || isBlocked()) {
    lastAlert = null;
  } else if (!lastAlert || lastAlert.side !== side || nowMs - lastAlert.startMs >= ALERT_EVERY_MS) {
    lastAlert?.oscillator.stop();
    lastAlert = { side, startMs: nowMs, oscillator: play(ALERT, side) };
  }
}

export function announceLoss() {
  if (isBlocked() || performance.now() - lastLostMs < LOST_AT_MOST_EVERY_MS) return;
  lastLostMs = performance.now();
  play(LOST);
}
