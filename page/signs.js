// The taught signs: searching, replaying, renaming, removing, and copying them to other devices.

/** Past this many, the search narrows the list. */
const MOST_LISTED = 100;

/** @type {Sign[]} */
let signs = [];
/** @type {Map<number, CheckedSign>} */
let checked = new Map();
/** @type {Set<number>} */
const replayed = new Set();
/** Counts the loads, so that a slow answer cannot replace a newer one. */
let loads = 0;

async function loadSigns() {
  const load = ++loads;
  /** @type {{ signs: Sign[], removed: Removed[] }} */
  const store = await call("store", "list");
  if (load !== loads) return;
  signs = store.signs;
  fill(
    "glosses",
    signs.map((sign) => make("option", { value: sign.gloss })),
  );
  if (!isOpen("signs")) return;
  const removed = store.removed.slice(-MOST_LISTED).reverse().map(removedCard);
  fill("removed", removed.length ? removed : [make("li", { className: "aside" }, "None.")]);
  showSigns();
  /** @type {((CheckedSign & { check: "sign" }) | Pair)[]} */
  const lines = await call("store", "check");
  if (load !== loads) return;
  checked = new Map(lines.filter((line) => line.check === "sign").map((line) => [line.id, line]));
  for (const sign of signs) document.getElementById(`about-${sign.id}`)?.replaceChildren(describeSign(sign));
  drawMap(
    [...checked.values()],
    lines.filter((line) => line.check !== "sign"),
  );
}

function showSigns() {
  const wanted = byId("search").value.trim().toLocaleLowerCase();
  const found = signs.filter((sign) => sign.gloss.toLocaleLowerCase().includes(wanted));
  const shown = found.slice(0, MOST_LISTED);
  byId("count").textContent = signs.length ? `Showing ${shown.length} of ${signs.length}.` : "No sign is taught yet.";
  fill("signs", shown.map(signCard));
}

/** @param {Sign} sign */
function describeSign({ id, examples, role }) {
  const { leave_one_out = null, odd_takes = [] } = checked.get(id) ?? {};
  const parts = [
    `id ${id}`,
    examples === 1 ? "1 example" : `${examples} examples`,
    { ignore: "ignored", pause: "pauses and resumes" }[role],
    leave_one_out !== null && `${percent(leave_one_out)} right, leaving one out`,
    odd_takes.length && `⚠ odd takes: ${odd_takes.join(", ")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Sign} sign */
function signCard(sign) {
  const { id, gloss } = sign;
  const takes = make("ul", { className: "takes", hidden: true });
  const showMore = async () => {
    const first = takes.querySelectorAll("canvas").length;
    const cards = await exampleCards(sign, checked.get(id)?.odd_takes ?? [], first, () => {});
    const more = first + cards.length < sign.examples ? [make("li", {}, button("More", gloss, showMore))] : [];
    takes.replaceChildren(...[...takes.children].slice(0, first), ...cards, ...more);
  };
  const replay = button("Replay", gloss, () => setReplayed(!replayed.has(id)));
  /** @param {boolean} shown */
  const setReplayed = async (shown) => {
    replayed[shown ? "add" : "delete"](id);
    [takes.hidden, replay.ariaExpanded] = [!shown, String(shown)];
    takes.replaceChildren();
    if (shown) await showMore();
  };
  attempt(() => setReplayed(replayed.has(id)));
  const rename = button("Rename", gloss, () => {
    const to = prompt(`A new name for “${gloss}”`, gloss)?.trim();
    return to && call("store", "rename", { gloss, to });
  });
  const remove = button("Remove", gloss, () => call("store", "remove", { gloss }));
  const about = make("p", { id: `about-${id}`, className: "aside" }, describeSign(sign));
  return make(
    "li",
    {},
    make("strong", { dir: "auto" }, gloss),
    about,
    make("div", { className: "row" }, replay, rename, remove),
    takes,
  );
}

/** @param {Removed} removed */
function removedCard({ gloss, entry, examples, removed_at }) {
  const about = make("p", { className: "aside" }, `Examples: ${examples}, until ${removed_at} UTC`);
  return make(
    "li",
    {},
    make("strong", { dir: "auto" }, gloss),
    about,
    button("Restore", gloss, () => call("store", "restore", { gloss, entry })),
  );
}

byId("search").oninput = showSigns;
byId("export").onclick = action(async () => {
  const href = URL.createObjectURL(await (await request("export")).blob());
  make("a", { href, download: `fewsign-${new Date().toISOString().slice(0, 10)}.db` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
byId("import-form").onsubmit = action(async () => {
  byId("imported").textContent = "Importing…";
  const sent = request(`import/${byId("merge").value}`, { method: "POST", body: byId("file").files?.[0] });
  const done = await (await sent.finally(() => (byId("imported").textContent = ""))).json();
  byId("imported").textContent =
    `✓ Signs added: ${done.signs_added}. Examples added: ${done.examples_added}. ` +
    `Signs removed: ${done.signs_removed}. Fingerprint: ${done.fingerprint}.`;
});
for (const kind of ["connected", "changed", "open:signs"]) on(kind, loadSigns);
