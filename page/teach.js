// Teaching: the service counts down, asks for each take, and stores the sign after the last.

/** @type {{ gloss: string, takes: string, role: Role }} */
const lessonForm = { gloss: "", takes: "3", role: "word" };
/**
 * The last snapshot, which is kept here through an outage.
 * @type {Snapshot | undefined}
 */
let previous;
/**
 * A lesson that a restart cut short, which the new service knows nothing of. If the signs changed during the
 * outage, it may have been saved.
 * @type {(Lesson & { mayBeSaved: boolean }) | undefined}
 */
let interrupted;

/** @param {Lesson | null | undefined} lesson */
function isInProgress(lesson) {
  return !!lesson && lesson.stage !== "taught" && lesson.stage !== "abandoned";
}

/**
 * Takes each snapshot. On a phone, it brings each new prompt and outcome into view.
 * @param {Snapshot} now
 */
function followLesson(now) {
  const before = previous?.lesson;
  if (now.lesson) interrupted = undefined;
  else if (before && isInProgress(before) && previous?.run !== now.run)
    interrupted = { ...before, mayBeSaved: previous?.set.fingerprint !== now.set.fingerprint };
  previous = now;

  // Start and Cancel change places.
  if (isInProgress(now.lesson) !== isInProgress(before)) hold();
  if (now.lesson && now.lesson.at_ms !== before?.at_ms && openPanel() === "teach")
    document.getElementById("stage")?.scrollIntoView({ block: "nearest" });
  // A dropped take can come back only while the others are being recorded.
  if (notice?.place?.list === "recorded" && now.lesson?.stage !== "recording") notice = undefined;
}

/**
 * @param {string} gloss
 * @param {number} takes
 * @param {Role} role
 */
async function startLesson(gloss, takes, role) {
  if (!gloss) throw new Failure({ kind: "empty_gloss" });
  await call("service", "teach", { gloss, takes, role });
  // The next sign must not get this one's name or role by oversight.
  Object.assign(lessonForm, { gloss: "", role: "word" });
  notice = undefined;
}

/**
 * @param {Snapshot} now
 * @returns {Cue}
 */
function teachingCue({ lesson, framing }) {
  if (lesson?.stage !== "countdown" && lesson?.stage !== "recording") return { kind: "wait", text: "Saving…" };
  if (!framing) return { kind: "bad", text: "⚠ Step into view", lines: [h("li", {}, "The camera sees nobody.")] };
  const placing = framing !== "ok" && verdict("bad", "Your place", `${HINTS[framing]}.`);
  const letter = currentLetter() === lesson.gloss ? quote(lesson.gloss) : undefined;
  if (lesson.stage === "countdown")
    return {
      kind: "wait",
      text: `${letter ? `Next is ${letter}. ` : ""}Hands down: ${lesson.seconds}`,
      lines: placing,
    };
  const prompt = `Sign ${letter ? `${letter} ` : ""}now: ${lesson.takes.length + 1} of ${lesson.wanted}`;
  if (!lesson.refused) return { kind: "go", text: prompt, lines: placing };
  const refusal = verdict("bad", "That take was not kept", explain({ kind: lesson.refused }));
  return { kind: "go", text: `⚠ Again. ${prompt}`, lines: [refusal, placing] };
}

/**
 * How the last lesson ended, in the light of whatever has happened to its sign since.
 * @param {Snapshot} now
 * @returns {Cue | undefined}
 */
function lessonOutcomeCue({ lesson }) {
  /** @type {(text: string, why: string) => Cue} */
  const failed = (text, why) => ({ kind: "bad", text: `⚠ ${text}`, lines: h("li", {}, why) });
  if (interrupted) {
    const why = `The device restarted during the teaching of ${quote(interrupted.gloss)}.`;
    return interrupted.mayBeSaved
      ? failed("Teaching was cut off", `${why} Look for it under Signs.`)
      : failed("Nothing was taught", why);
  }
  if (lesson?.stage === "abandoned") return failed("Nothing was taught", explain({ kind: lesson.reason }));
  if (lesson?.stage !== "taught") return undefined;
  const outcome = outcomeOf(lesson);
  if (outcome && !outcome.sign) return { kind: "wait", text: `${quote(lesson.sign.gloss)} is gone` };
  if (outcome && !outcome.examples.length) return { kind: "wait", text: "The new takes are gone" };
  if (!outcome?.sign || !outcome.problems) return { kind: "wait", text: "Saved. Checking…" };
  const { sign, problems } = outcome;
  const lines = [
    sign.role !== "word" && verdict("plain", "Not a word", `${quote(sign.gloss)} is ${ROLES[sign.role].kind}.`),
    problemLines(problems),
  ];
  return problems.some(({ weight }) => weight)
    ? { kind: "bad", text: `⚠ Check ${quote(sign.gloss)}`, lines }
    : { kind: "good", text: `✓ Taught: ${sign.gloss}`, lines };
}

function lessonFormView() {
  const typed = fold(lessonForm.gloss);
  const known = loadContents().value?.signs.find(({ gloss }) => fold(gloss) === typed);
  const role = known?.role ?? lessonForm.role;
  const roles = Object.entries(ROLES).map(([value, { choice }]) => h("option", { value }, choice));
  const onsubmit = action(() => startLesson(lessonForm.gloss.trim(), Number(lessonForm.takes), role));
  const name = h("input", { id: "gloss", ...NAME_INPUT, list: "glosses", ...bind(lessonForm, "gloss") });
  const takes = h("input", { type: "number", min: 1, max: 20, required: true, ...bind(lessonForm, "takes") });
  return [
    h(
      "form",
      { class: "row", onsubmit },
      h("label", { class: "wide" }, "Name", name),
      h("label", {}, "Takes", takes),
      h("label", {}, "It should", h("select", { ...bind(lessonForm, "role"), value: role, disabled: !!known }, roles)),
      submitButton("Start"),
      glossSuggestions("glosses", lessonForm.gloss),
    ),
    h(
      "p",
      { class: "aside" },
      known && `${quote(known.gloss)} is taught already, so these takes will be added to it. `,
      "After the countdown, make the sign and lower your hands, once for each take.",
    ),
  ];
}

/**
 * @param {number} take
 * @param {Place | undefined} place
 */
function dropRecorded(take, place) {
  const undo = async () => {
    await call("service", "restore_take");
    notice = { text: "The take is back." };
  };
  return leavingGap(place, async () => {
    await call("service", "drop_take", { take });
    notice = { text: "Dropped that take.", undo, place };
  });
}

/** @param {Lesson} lesson */
function lessonInProgressView({ gloss, role, wanted, takes, stage }) {
  const cards = takes.map((id, index) => {
    const name = `Take ${index + 1}`;
    return takeCard(id, name, movementClip(id), "", (target) => dropRecorded(index + 1, placeOf(target, "recorded")));
  });
  return [
    h("p", { id: "lesson" }, `Teaching ${quote(gloss)} as ${ROLES[role].kind}, with ${counted(wanted, "take")}.`),
    stage !== "storing" && button("Cancel", "", () => call("service", "cancel")),
    cardList("recorded", "takes", cards),
  ];
}

/**
 * @param {Lesson & Addition} lesson
 * @param {boolean} isPaused
 */
function taughtView(lesson, isPaused) {
  const { sign, examples = [], review } = outcomeOf(lesson) ?? {};
  if (!sign || !examples.length) return undefined;
  const takes = counted(examples.length, "take");
  const saved = lesson.is_new
    ? `Saved ${quote(sign.gloss)} as ${ROLES[sign.role].kind}, with ${takes}.`
    : `Added ${takes} to ${quote(sign.gloss)}, which is ${ROLES[sign.role].kind}.`;
  return [
    h(
      "div",
      { id: "saved", class: "row" },
      h("p", { class: "wide" }, saved, isPaused ? " Resume to try it." : " Make the sign to try it."),
      button("Undo", "this teaching", () => dropTakes(sign, examples)),
    ),
    storedTakes("taken", sign, examples, review),
  ];
}

function teachPanel() {
  const lesson = snapshot?.lesson;
  if (lesson && isInProgress(lesson)) return [sittingView(), lessonInProgressView(lesson)];
  const failed = lesson?.stage === "abandoned" ? lesson : snapshot && interrupted;
  return [
    sittingView(),
    lessonFormView(),
    failed &&
      !sitting?.isStopped &&
      button(`Teach ${quote(failed.gloss)} again`, "", () => startLesson(failed.gloss, failed.wanted, failed.role)),
    lesson?.stage === "taught" && taughtView(lesson, !!snapshot?.paused),
    alphabetFormView(),
  ];
}
