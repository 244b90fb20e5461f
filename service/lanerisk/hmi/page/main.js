// Joins the feed to the screen and the speakers.

import { NO_SIGNAL, UNREADABLE, silentBanner, statusBanner, warningBanner } from "./banner.js";
import { follow } from "./feed.js";
import { drawLane } from "./lane.js";
import { drawBanner, drawReadings } from "./panels.js";
import { drawPast } from "./past.js";
import { Rehearsal, mayRehearse } from "./rehearsal.js";
import { accompany, announceLoss, isBlocked, unblock } from "./sound.js";

const testButton = document.getElementById("test");
const blockedButton = document.getElementById("blocked");
const rehearsal = new Rehearsal(() => {
  if (rehearsal.banner?.look === "lost") announceLoss();
  show();
});

let silent = false;
let message = null;
let absence = NO_SIGNAL; // why there is no message

function currentBanner() {
  const status = message ? statusBanner(message) : absence;
  if (silent) return silentBanner(status);
  return rehearsal.banner ?? (message && message.warning !== "none" ? warningBanner(message) : status);
}

function show() {
  if (silent || !mayRehearse(message)) rehearsal.stop();
  const banner = currentBanner();
  accompany(banner);
  drawBanner(banner);
  drawReadings(message);
  drawLane(message);
  drawPast(message);
  blockedButton.hidden = !isBlocked();
  testButton.hidden = !mayRehearse(message);
  testButton.textContent = rehearsal.banner ? "Stop test" : "Test warnings";
  document.body.dataset.seq = message?.seq ?? "";
}

function lose(why) {
  if (message && !silent) announceLoss();
  [message, absence] = [null, why];
  show();
}

function receive(text) {
  const previous = message;
  try {
    message = JSON.parse(text);
    if (message.schema !== 1 || !["none", "caution", "alert"].includes(message.warning)) throw new TypeError(text);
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
follow({ onSettings: configure, onMessage: receive, onSilence: () => lose(NO_SIGNAL) });
