// Switches between the panels, and follows the service.

const STATE_PERIOD_MS = 3000;
const RECONNECT_MS = 1000;

/**
 * @param {string} kind
 * @param {unknown} [detail]
 */
function announce(kind, detail) {
  bus.dispatchEvent(new CustomEvent(kind, { detail }));
}

/** @param {boolean} moveFocus */
function openPanel(moveFocus) {
  const links = [...document.querySelectorAll("nav a")].map((link) => /** @type {HTMLAnchorElement} */ (link));
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    byId(`${link.hash.slice(1)}-panel`).hidden = link !== chosen;
  }
  const name = chosen.hash.slice(1);
  byId("error").textContent = "";
  if (moveFocus) byId(name === "teach" ? "gloss" : `${name}-title`).focus({ preventScroll: true });
  announce(`open:${name}`);
}
addEventListener("hashchange", () => openPanel(true));
openPanel(false);

async function loadState() {
  // If the service has gone, the stream says so.
  const state = await call("service", "status").catch(() => undefined);
  if (state) announce("state", state);
}
for (const kind of ["connected", "changed", "fault", "cleared"]) on(kind, loadState);
setInterval(() => document.hidden || loadState(), STATE_PERIOD_MS);

function follow() {
  const stream = new EventSource(`watch?token=${encodeURIComponent(TOKEN)}`);
  stream.onopen = () => {
    cue("", "Watching");
    announce("connected");
  };
  stream.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    announce(message.event, message);
  };
  // Left to itself, it would give up after a proxy's error page.
  stream.onerror = () => {
    stream.close();
    cue("wait", "⚠ Not connected");
    setTimeout(follow, RECONNECT_MS);
  };
}
follow();
