// The page's scripts are joined in one module, in the order of src/link/web/api.rs. Text reaches the
// page only as text nodes, so a gloss can never be taken for markup.

const TOKEN = new URLSearchParams(location.search).get("token") ?? "";
/** Has one event for each kind of message from the service, and `open:NAME` for each panel. */
const bus = new EventTarget();

/**
 * @param {string} kind
 * @param {(message: any) => unknown} handle
 */
function on(kind, handle) {
  bus.addEventListener(kind, (event) => attempt(() => handle(/** @type {CustomEvent} */ (event).detail)));
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @param {string} panel */
function isOpen(panel) {
  return !byId(`${panel}-panel`).hidden;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * Does some work, and shows what goes wrong with it.
 * @param {() => unknown} work
 */
async function attempt(work) {
  try {
    await work();
  } catch (error) {
    byId("error").textContent = `⚠ ${error instanceof Error ? error.message : error}`;
  }
}

/**
 * A handler for something that the user does.
 * @param {() => unknown} work
 */
function action(work) {
  return (/** @type {Event} */ event) => {
    event.preventDefault();
    byId("error").textContent = "";
    attempt(work);
  };
}

/**
 * @param {string} label
 * @param {string} subject Tells a screen reader which of several such buttons it is.
 * @param {() => unknown} work
 */
function button(label, subject, work) {
  return make("button", { type: "button", ariaLabel: `${label} ${subject}`.trim(), onclick: action(work) }, label);
}

/**
 * A line that says in a sign and in words, as well as in colour, whether all is well.
 * @param {boolean} good
 * @param {string} title
 * @param {string} text
 */
function verdict(good, title, text) {
  const mark = make("strong", { className: good ? "good" : "bad" }, `${good ? "✓" : "⚠"} ${title}: `);
  return make("li", {}, mark, text);
}

/**
 * Replaces what a list shows. The keyboard's focus stays on the same button, or else in the panel.
 * @param {string} id
 * @param {Node[]} items
 */
function fill(id, items) {
  const list = byId(id);
  const focused = list.contains(document.activeElement) ? document.activeElement?.ariaLabel : undefined;
  list.replaceChildren(...items);
  if (focused !== undefined) {
    const same = [...list.querySelectorAll("button")].find((button) => button.ariaLabel === focused);
    (same ?? list.closest("section")?.querySelector("h2"))?.focus({ preventScroll: true });
  }
}

/**
 * The large line under the picture.
 * @param {"" | "wait" | "go" | "sign"} kind
 * @param {string} text
 */
function cue(kind, text) {
  byId("cue").dataset.kind = kind;
  byId("cue").textContent = text;
}

/** @param {number} share */
function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options = {}) {
  const headers = { ...options.headers, authorization: `Bearer ${TOKEN}` };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The device does not answer: check that Fewsign is running.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * @param {"service" | "store"} path
 * @param {string} operation
 * @param {object} details
 * @returns {Promise<any>}
 */
async function call(path, operation, details = {}) {
  const body = JSON.stringify({ do: operation, ...details });
  return (await request(path, { method: "POST", headers: { "content-type": "application/json" }, body })).json();
}
