// The last few movements with their runners-up, and the slider for rejection.

/** The slider's stops. */
const SLIPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.5];

/**
 * Where the user has put the slider, until the snapshot agrees.
 * @type {number | undefined}
 */
let wantedSlip;
/** Saves go one after another, so that the slider's last position is the one that stays. */
let savingSlip = Promise.resolve();
/** @type {number | undefined} */
let newestMovement;

/** @param {number} slip */
function slipText(slip) {
  return `${Number((slip * 100).toPrecision(2))}%`;
}

/** @param {number} inForce */
function slipSlider(inForce) {
  const shownSlip = wantedSlip ?? inForce;
  const oninput = (/** @type {Event} */ event) => {
    wantedSlip = SLIPS[/** @type {HTMLInputElement} */ (event.target).valueAsNumber];
    update();
  };
  const onchange = () => {
    const slip = wantedSlip ?? inForce;
    const save = () => changeStore("slip", { slip }, () => `Set the share that may slip through to ${slipText(slip)}.`);
    savingSlip = savingSlip.then(async () => {
      await attempt(save);
      if (wantedSlip === slip) wantedSlip = undefined;
      update();
    });
  };
  const value = String(SLIPS.findLastIndex((stop) => stop <= shownSlip * 1.001));
  const range = { id: "slip", type: "range", min: 0, max: SLIPS.length - 1, value, oninput, onchange };
  return [
    h("label", { for: "slip" }, `Untaught signs that may slip through: ${slipText(shownSlip)}`),
    h("input", { ...range, "aria-valuetext": slipText(shownSlip) }),
    h("p", { class: "aside" }, "Fewer gives fewer wrong words, and more “unknown”. It is saved with the signs."),
  ];
}

/**
 * Makes an example of a movement. Its card then says what came of that.
 * @param {number} movement
 * @param {{ id: number } | { gloss: string } | { new_word: string } | "ignored"} label
 */
async function learn(movement, label) {
  const reply = await call("service", "learn", { movement, label });
  [notice, question] = [undefined, undefined];
  await shown(reply);
}

/**
 * Asks which sign a movement was. If there is no such sign, it asks again before making one.
 * @param {number} movement
 */
function askForName(movement) {
  const act = (/** @type {string} */ gloss) =>
    learn(movement, { gloss }).catch((failure) => {
      if (failure.details?.kind !== "unknown_gloss") throw failure;
      question = {
        title: `Make a new sign ${quote(gloss)}?`,
        body: h("p", {}, "No sign has that name. This movement would be its only take."),
        confirm: "Make the sign",
        act: () => learn(movement, { new_word: gloss }),
      };
    });
  question = { title: "Which sign was it?", answer: "", suggests: true, confirm: "Add the take", act };
}

/**
 * What became of a movement that was made an example, or else the offers to make one of it.
 * @param {Attempt} attempt
 */
function learningView({ movement, matched, others, learned }) {
  const outcome = learned && outcomeOf(learned);
  if (learned && !outcome) return h("p", { key: "saved" }, "Saved. Checking…");
  if (learned && outcome?.sign && outcome.examples.length) {
    const { sign, examples, problems } = outcome;
    const text = learned.is_new
      ? `Saved as the first take of a new sign, ${quote(sign.gloss)}`
      : `Saved as take ${sign.examples.indexOf(examples[0]) + 1} of ${quote(sign.gloss)}`;
    return h(
      "div",
      { key: "learned", class: "learned" },
      h("p", {}, text, sign.role === "word" ? "." : `, which is ${ROLES[sign.role].kind}.`, !problems && " Checking…"),
      h("ul", { class: "lines" }, problemLines(problems ?? [])),
      button("Undo", `the take of ${sign.gloss}`, () => dropTakes(sign, examples)),
    );
  }
  const taught = others.flatMap(({ id }) => signWithId(id) ?? []);
  return h(
    "div",
    { key: "choices", class: "row" },
    taught.map(({ id, gloss }) => button(`It was ${quote(gloss)}`, "", () => learn(movement, { id }))),
    button("It was another…", "", () => askForName(movement)),
    matched?.role !== "ignore" && button("Ignore this", "", () => learn(movement, "ignored")),
  );
}

/** @param {Attempt} attempt */
function attemptCard(attempt) {
  const { movement, at_ms, matched, word, others } = attempt;
  const scored = (/** @type {Candidate} */ { id, gloss, score }) =>
    `${signWithId(id)?.gloss ?? gloss} ${percent(score)}`;
  const unmatched = word ? `✓ Spelled: ${word}` : "? unknown";
  const title = !matched ? unmatched : `${matched.role === "ignore" ? "Ignored, as" : "✓"} ${scored(matched)}`;
  const nearest = others.length > 0 && ` · ${matched ? "Runners-up" : "Nearest"}: ${others.map(scored).join(", ")}`;
  return h(
    "li",
    { key: movement, class: "attempt", tabindex: -1 },
    replayView(`the movement at ${timeOf(at_ms)}`, movementClip(movement)),
    h("div", {}, h("strong", {}, title), h("p", { class: "aside" }, h("time", {}, timeOf(at_ms)), nearest)),
    learningView(attempt),
  );
}

function tryPanel() {
  if (!snapshot) return undefined;
  const { attempts, settings } = snapshot;
  // A new card pushes the others down, perhaps just as one is being pressed.
  if (attempts[0]?.movement !== newestMovement) hold();
  newestMovement = attempts[0]?.movement;
  return [
    slipSlider(settings.slip),
    !attempts.length && h("p", { key: "none" }, "Make a sign, and it will appear here."),
    h("ol", { id: "attempts", class: "cards steady" }, attempts.map(attemptCard)),
  ];
}
