// The service's messages, and its silence.

const SILENCE_MS = 220; // five missed cycles, which leaves time to draw within 300 ms
const RECONNECT_MS = 250;
const DEMO_FINISHED = 4000; // a close code, as in relay.py
const DEAD_LINK_MS = 3000; // the server answers, with nothing, even while the service is silent

/** Calls onSettings on each connection, onMessage with each fresh text, onSilence while none comes, and onEnd after a demo. */
export function follow({ onSettings, onMessage, onSilence, onEnd }) {
  let silence = setInterval(onSilence, SILENCE_MS);

  function deliver(text) {
    clearInterval(silence);
    silence = setInterval(onSilence, SILENCE_MS);
    onMessage(text);
  }

  function connect() {
    const socket = new WebSocket(`ws://${location.host}/messages`);
    let askedMs = null;
    let deadLink = setTimeout(reconnect, DEAD_LINK_MS);

    function reconnect() {
      clearTimeout(deadLink);
      socket.onclose = socket.onmessage = null;
      socket.close();
      setTimeout(connect, RECONNECT_MS);
    }

    socket.onclose = ({ code }) => {
      if (code !== DEMO_FINISHED) return reconnect();
      clearTimeout(deadLink);
      clearInterval(silence);
      onEnd();
    };
    socket.onmessage = ({ data }) => {
      const previousMs = askedMs;
      askedMs = performance.now();
      socket.send("next");
      clearTimeout(deadLink);
      deadLink = setTimeout(reconnect, DEAD_LINK_MS);
      if (previousMs === null) onSettings(JSON.parse(data));
      // A late answer may have waited while the page or the server was stalled.
      else if (data && askedMs - previousMs < SILENCE_MS) deliver(data);
    };
  }

  connect();
}
