// Joins the feed to the screen and the speakers.

import { FINISHED, NO_SIGNAL, UNREADABLE, statusBanner, warningBanner } from "./banner.js";
import { follow } from "./feed.js";
import { drawLane } from "./lane.js";
import { drawBanner, drawReadings, write } from "./panels.js";
import { drawPast } from "./past.js";
import { Rehearsal, mayRehearse } from "./rehearsal.js";
import { silentBanner } from "./silent.js";
import { accompany, announceLoss, isBlocked, unblock } from "./sound.js";

const DOUBLE_TAP_MS = 1000;

const testButton = document.getElementById("test");
const blockedButton = document.getElementById("blocked");
const rehearsal = new Rehearsal(() => {
  if (rehearsal.banner?.look === "lost") announceLoss();
  show();
});

let silent = false;
let message = null;
let absence = NO_SIGNAL; // why there is no message
let blockedMs = -Infinity;

function currentBanner() {
  if (silent) return silentBanner(message, absence);
  if (rehearsal.banner) return rehearsal.banner;
  if (!message) return absence;
  return message.warning === "none" ? statusBanner(message) : warningBanner(message);
}

function show() {
  const mayTest = mayRehearse(message) && !silent;
  if (!mayTest) rehearsal.stop();
  const banner = currentBanner();
  accompany(banner);
  drawBanner(banner);
  drawReadings(message);
  drawLane(message, message ? "Lane position not known" : absence.headline);
  drawPast(message);
  if (isBlocked()) blockedMs = performance.now();
  blockedButton.hidden = !isBlocked() || absence === FINISHED;
  // It takes the other button's place, where the second tap of two would start it.
  testButton.hidden = !mayTest || performance.now() - blockedMs < DOUBLE_TAP_MS;
  write("test", rehearsal.banner ? "Stop test" : "Test warnings");
  document.body.dataset.seq = message?.seq ?? "";
}

function lose(why) {
  if (message) rehearsal.stop();
  if (message && !silent && why !== FINISHED) announceLoss();
  [message, absence] = [null, why];
  show();
}

function receive(text) {
  const previous = message;
  try {
    message = JSON.parse(text);
    const isOurs = message.schema === 1 && ["none", "caution", "alert"].includes(message.warning);
    if (!isOurs || !Array.isArray(message.reasons)) throw new TypeError(text);
    show();
  } catch {
    message = previous; // half a message must not stay on the screen
    lose(UNREADABLE);
  }
}

function configure(settings) {
  silent = settings.silent;
  document.body.classList.toggle("silent", silent);
  if (!message) show();
}

testButton.onclick = () => (rehearsal.banner ? rehearsal.stop() : rehearsal.start());
addEventListener("click", unblock);
addEventListener("keydown", unblock);
follow({ onSettings: configure, onMessage: receive, onSilence: () => lose(NO_SIGNAL), onEnd: () => lose(FINISHED) });
