// The taught signs, weakest first: searching, replaying, renaming and removing them.

const CARDS_AT_ONCE = 30;

const signList = {
  search: "",
  /** @type {Set<number>} */
  replayed: new Set(),
  /**
   * How many cards to show, by the id of their list.
   * @type {Map<string, number>}
   */
  limits: new Map(),
  /**
   * Each sign's rank, by its id. It is fixed at the first review after the list opens, so that a card does
   * not leave while it is being put right.
   * @type {Map<number, number> | undefined}
   */
  ranks: undefined,
};

/** Ranks the signs afresh, and shows the first few. */
function resetSignList() {
  signList.ranks = undefined;
  signList.limits.clear();
}

/**
 * Filters by gloss or by id. Exact matches come first.
 * @template {Sign} Item
 * @param {Item[]} items
 */
function searched(items) {
  const wanted = fold(signList.search);
  if (!wanted) return items;
  const id = Number(wanted.replace(/^(id|#) ?/, "")) || undefined;
  const isExact = (/** @type {Item} */ item) => item.id === id || fold(item.gloss) === wanted;
  return [...items.filter(isExact), ...items.filter((item) => !isExact(item) && fold(item.gloss).includes(wanted))];
}

/**
 * The first cards of a list, and a button for more.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item) => Markup} card
 */
function pagedList(id, items, card) {
  const limit = signList.limits.get(id) ?? CARDS_AT_ONCE;
  const more = () => signList.limits.set(id, 2 * limit);
  return h(
    "div",
    { key: id, tabindex: -1 },
    cardList(id, "cards steady", items.slice(0, limit).map(card)),
    items.length > limit && button("Show more", id, more),
  );
}

/**
 * @param {StoredSign} sign
 * @param {Review | undefined} review
 * @param {Problem[]} problems
 */
function signCard(sign, review, problems) {
  const { id, gloss, role, examples } = sign;
  const isReplayed = signList.replayed.has(id);
  const right = role === "ignore" ? null : review?.leave_one_out;
  const facts = [
    `id ${id}`,
    counted(examples.length, "take"),
    role !== "word" && ROLES[role].kind,
    typeof right === "number" && `${percent(right)} right, leaving one out`,
  ];
  const replay = () => signList.replayed[isReplayed ? "delete" : "add"](id);
  const rename = () => {
    /** @param {string} to */
    const act = (to) => changeStore("rename", { id, to }, (now) => `Renamed ${quote(gloss)} to ${quote(now.gloss)}.`);
    question = { title: `Rename ${quote(gloss)}`, answer: gloss, confirm: "Rename", act };
  };
  const remove = (/** @type {HTMLElement} */ target) =>
    changeStore("remove", { id }, (removed) => `Removed ${quote(removed.gloss)}.`, placeOf(target, "signs"));
  return h(
    "li",
    { key: id, tabindex: -1 },
    h("strong", { class: "gloss", dir: "auto" }, gloss),
    h("p", { class: "aside" }, facts.filter(Boolean).join(" · ")),
    h("ul", { key: "problems", class: "lines" }, problemLines(problems)),
    h(
      "div",
      { class: "row" },
      button("Replay", gloss, replay, { "aria-expanded": String(isReplayed) }),
      button("Add takes", `to ${gloss}`, () => addTakes(gloss)),
      button("Rename", gloss, rename),
      button("Remove", gloss, remove),
    ),
    isReplayed && storedTakes(`takes-${id}`, sign, examples, review),
  );
}

/** @param {Contents} contents */
function taughtSignsView(contents) {
  const reviews = loadReviews();
  const rows = contents.signs.map((sign) => {
    const review = reviewOf(sign, reviews);
    const problems = review ? problemsOf(sign, review, contents) : [];
    return { ...sign, review, problems, weight: problems[0]?.weight ?? 0 };
  });
  if (!signList.ranks && reviews.isFresh) {
    const right = (/** @type {(typeof rows)[0]} */ row) => row.review?.leave_one_out ?? 1;
    const ranked = rows.toSorted((one, other) => other.weight - one.weight || right(one) - right(other));
    signList.ranks = new Map(ranked.map(({ id }, rank) => [id, rank]));
    if (ranked.some((row, rank) => row !== rows[rank])) hold();
  }
  // A sign that has come since then goes first.
  const rank = (/** @type {Sign} */ { id }) => signList.ranks?.get(id) ?? -1;
  const found = searched(rows.sort((one, other) => rank(one) - rank(other)));
  const removed = signList.search.trim() ? searched(contents.removed) : [];

  const weak = rows.filter(({ weight }) => weight).length;
  const checked = weak ? `⚠ ${weak} ${weak === 1 ? "needs" : "need"} attention.` : "✓ None needs attention.";
  const summary = [
    found.length < rows.length && `Found ${found.length.toLocaleString("en")} of `,
    `${counted(rows.length, "sign")}. `,
    rows.length > 0 && !!snapshot && (reviews.isFresh ? checked : (reviews.failure?.message ?? "Checking them…")),
  ];
  return [
    h("p", { id: "count", role: "status" }, summary),
    snapshot && usageView(snapshot),
    pagedList("signs", found, (row) => signCard(row, row.review, row.problems)),
    (removed.length > 0 || notice?.place?.list === "removed") && [
      h("h3", {}, "Removed"),
      pagedList("removed", removed.toReversed(), (entry) => removedCard(entry, contents)),
    ],
  ];
}

/** @param {string} view */
function signsPanel(view) {
  /** @type {Record<string, { title: string, content: (contents: Contents) => Content, isSearched?: boolean }>} */
  const views = {
    "": { title: "Taught", content: taughtSignsView, isSearched: true },
    removed: { title: "Removed", content: removedView, isSearched: true },
    map: { title: "Map", content: mapView },
    copy: { title: "Copy", content: transferView },
  };
  const [{ value: contents, failure }, chosen] = [loadContents(), Object.hasOwn(views, view) ? views[view] : views[""]];
  const links = Object.entries(views).map(([name, one]) =>
    h("a", { href: `#signs${name && "/"}${name}`, "aria-current": one === chosen && "true" }, one.title),
  );
  const search = h("input", { type: "search", autocomplete: "off", ...bind(signList, "search") });
  return [
    h("nav", { class: "views", "aria-label": "Views of the signs" }, links),
    chosen.isSearched && h("label", {}, "Search by name or id", search),
    contents && !snapshot && h("p", { key: "old", class: "bad" }, "⚠ These are the signs as they were last seen."),
    snapshot && failure
      ? h("p", { key: "failure", class: "bad" }, `⚠ ${failure.message}`)
      : contents && chosen.content(contents),
  ];
}
