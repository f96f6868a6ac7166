// What the signs' use has shown: the menu in force, the signs to teach again, and the field examples.

/**
 * Says when a kiosk's program has narrowed what is listened for, because other signs then come out as unknown.
 * @param {Snapshot} now
 */
function listeningLines({ menu, words }) {
  const all = button("Listen for all", "", () => call("service", "only", { glosses: null }));
  const stop = button("Stop spelling", "", () => call("service", "spell", { words: null }));
  return [
    menu !== null && h("li", { key: "menu", class: "row" }, `Listening only for ${counted(menu, "sign")}.`, all),
    words !== null && h("li", { key: "words", class: "row" }, `Reading ${counted(words, "spelled word")}.`, stop),
  ];
}

/** @param {string} gloss */
function addTakes(gloss) {
  lessonForm.gloss = gloss;
  location.hash = "teach";
}

/** @param {number} count */
function askToUnlearn(count) {
  const act = async () => {
    await shown(await call("service", "unlearn"));
    [notice, question] = [{ text: "Erased the field examples." }, undefined];
  };
  const body = h("p", {}, "The taught takes stay. This cannot be undone.");
  question = { title: `Erase ${counted(count, "field example")}?`, body, confirm: "Erase", act };
}

/** @param {Snapshot} now */
function usageView({ usage, field_examples }) {
  const card = (/** @type {SignUsage} */ { id, gloss, reported, near_misses }) =>
    h(
      "li",
      { key: id, class: "row" },
      h(
        "p",
        { class: "wide" },
        `⚠ ${quote(gloss)}: nearly missed ${counted(near_misses, "time")}, reported ${reported}.`,
      ),
      button("Teach again", gloss, () => addTakes(gloss)),
    );
  return [
    usage.length > 0 && [
      h("h3", {}, "Often missed in use"),
      h("ul", { id: "missed", class: "cards" }, usage.map(card)),
    ],
    field_examples > 0 &&
      h(
        "div",
        { id: "field", class: "row" },
        h("p", { class: "wide" }, `${counted(field_examples, "field example")}, from signs that users confirmed.`),
        button("Erase", "the field examples", () => askToUnlearn(field_examples)),
      ),
  ];
}
