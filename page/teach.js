// Teaching: the service counts down, asks for each take, and stores the sign after the last.

/** What became of the last take. It is shown with the next prompt. */
let lastVerdict = "";
/** @type {number[]} */
let oddTakes = [];

/** @param {boolean} teaching */
function setTeaching(teaching) {
  const [shown, gone] = teaching ? ["cancel", "start"] : ["start", "cancel"];
  const hadFocus = document.activeElement === byId(gone);
  [byId(shown).hidden, byId(gone).hidden] = [false, true];
  if (hadFocus) byId(shown).focus({ preventScroll: true });
}

byId("teach-form").onsubmit = action(async () => {
  const gloss = byId("gloss").value.trim();
  if (!gloss) throw new Error("Give the sign a name.");
  await call("service", "teach", { gloss, takes: byId("takes").valueAsNumber, role: byId("role").value });
  setTeaching(true);
  byId("stage").scrollIntoView({ block: "nearest" });
});
byId("cancel").onclick = action(() => call("service", "cancel"));

on("state", (/** @type {State} */ state) => setTeaching(state.condition === "teaching"));
on("countdown", ({ seconds }) => {
  [lastVerdict, oddTakes] = ["", []];
  fill("notes", []);
  fill("taken", []);
  setTeaching(true);
  cue("wait", `Hands down: ${seconds}`);
});
on("prompt", ({ take, takes }) => cue("go", `${lastVerdict}Sign now: ${take} of ${takes}`));
on("kept", () => (lastVerdict = "✓ "));
on("refused", ({ take, message }) => {
  lastVerdict = "⚠ Again. ";
  fill("notes", [verdict(false, `Take ${take} was not kept`, message)]);
});
on("takes", (/** @type {{ takes: Clip[] }} */ { takes }) => {
  const drop = (/** @type {number} */ take) => () => call("service", "drop_take", { take });
  fill("notes", []);
  fill(
    "taken",
    takes.map((clip, index) => replayCard(clip, `Take ${index + 1}`, "", drop(index + 1))),
  );
});
on("advice", ({ advice, about, message }) => {
  if (advice === "odd") oddTakes.push(about);
  byId("notes").append(verdict(advice === "mirror", advice === "mirror" ? "Note" : "Warning", message));
});
on("abandoned", ({ message }) => {
  setTeaching(false);
  cue("", "Nothing was taught");
  fill("notes", [verdict(false, "Nothing was taught", message)]);
  fill("taken", []);
});
on("taught", async (/** @type {Sign} */ sign) => {
  const wasTeaching = byId("start").hidden;
  setTeaching(false);
  cue("sign", `✓ Taught: ${sign.gloss}`);
  if (!wasTeaching) return fill("notes", []);
  byId("notes").prepend(verdict(true, "Saved", "these takes are kept unless you drop them. Make the sign to try it."));
  await showTaken(sign, Math.max(0, sign.examples - byId("taken").childElementCount));
});

/**
 * @param {Sign} sign
 * @param {number} first The earlier examples were not taken just now.
 */
async function showTaken(sign, first) {
  /** @param {number} dropped */
  const showRest = (dropped) => {
    oddTakes = oddTakes.filter((take) => take !== dropped).map((take) => take - Number(take > dropped));
    fill("notes", [verdict(true, "Dropped", "press Start to add more takes.")]);
    return showTaken({ ...sign, examples: sign.examples - 1 }, first);
  };
  fill("taken", sign.examples > first ? await exampleCards(sign, oddTakes, first, showRest) : []);
}
