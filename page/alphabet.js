// Teaches a whole alphabet in one sitting. Each letter is an ordinary lesson, and the page starts the next.

const alphabetForm = { letters: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", takes: "2", skipsTaught: true };
/**
 * The sitting in progress. `next` is the place of the letter that is being taught, or that was not finished.
 * `started` is the time of the lesson before that letter's, so that an old outcome is not taken for its own.
 * @type {{ letters: string[], takes: number, next: number, started?: number, isStopped: boolean } | undefined}
 */
let sitting;

/** The letters of the form, once each. Spaces and commas only separate them. */
function chosenLetters() {
  const taught = new Set(alphabetForm.skipsTaught ? loadContents().value?.signs.map(({ gloss }) => fold(gloss)) : []);
  const typed = [...new Intl.Segmenter().segment(alphabetForm.letters.replace(/[\s,]/g, ""))];
  const distinct = Map.groupBy(typed, ({ segment }) => fold(segment));
  return [...distinct].filter(([letter]) => !taught.has(letter)).map(([, [{ segment }]]) => segment);
}

/** @param {number} next */
async function teachLetter(next) {
  if (!sitting) return;
  const current = Object.assign(sitting, { next, started: snapshot?.lesson?.at_ms, isStopped: false });
  if (next === current.letters.length) return;
  await startLesson(current.letters[next], current.takes, "word").catch((failure) => {
    current.isStopped = true;
    throw failure;
  });
}

/**
 * Takes each snapshot, and goes on to the next letter when one has been taught.
 * @param {Snapshot} now
 */
function followSitting({ lesson }) {
  if (!sitting || sitting.isStopped || sitting.next === sitting.letters.length) return;
  const [{ letters, next, started }, isOver] = [sitting, !isInProgress(lesson)];
  if (interrupted) sitting.isStopped = true;
  else if (lesson && lesson.at_ms !== started && isOver && lesson.gloss === letters[next]) {
    if (lesson.stage === "taught") attempt(() => teachLetter(next + 1));
    else sitting.isStopped = true;
  }
}

/** The letter that the sitting is asking for, if it is asking for one. */
function currentLetter() {
  return sitting && !sitting.isStopped ? sitting.letters.at(sitting.next) : undefined;
}

function sittingView() {
  if (!sitting) return undefined;
  const { letters, next, isStopped } = sitting;
  if (next === letters.length) return h("p", { id: "sitting" }, `✓ The sitting is over: ${counted(next, "letter")}.`);
  const letter = quote(letters[next]);
  return h(
    "div",
    { id: "sitting", class: "row" },
    h("p", { class: "wide" }, `Letter ${next + 1} of ${letters.length}: ${letter}.`, isStopped && " It was not saved."),
    isStopped && [
      button(`Go on from ${letter}`, "", () => teachLetter(next)),
      button(`Skip ${letter}`, "", () => teachLetter(next + 1)),
      button("End the sitting", "", () => (sitting = undefined)),
    ],
  );
}

function alphabetFormView() {
  const letters = chosenLetters();
  const onsubmit = action(() => {
    if (!letters.length) throw new Failure({ kind: "no_letters" });
    sitting = { letters, takes: Number(alphabetForm.takes), next: 0, isStopped: false };
    return teachLetter(0);
  });
  const onchange = () => {
    alphabetForm.skipsTaught = !alphabetForm.skipsTaught;
    update();
  };
  const takes = { type: "number", min: 1, max: 10, required: true, ...bind(alphabetForm, "takes") };
  return h(
    "details",
    { key: "alphabet" },
    h("summary", {}, "Teach an alphabet, for fingerspelling"),
    h(
      "form",
      { class: "row", onsubmit },
      h(
        "label",
        { class: "wide" },
        "Letters and digits",
        h("input", { ...NAME_INPUT, ...bind(alphabetForm, "letters") }),
      ),
      h("label", {}, "Each letter’s takes", h("input", takes)),
      h(
        "label",
        { class: "choice" },
        h("input", { type: "checkbox", checked: alphabetForm.skipsTaught, onchange }),
        "Skip those that are taught already",
      ),
      submitButton("Start the sitting"),
    ),
    h(
      "p",
      { class: "aside" },
      `The page will ask for ${counted(letters.length, "letter")} in turn. Hold each for a second, and lower your `,
      "hand. Letters are read best if two or three people each do a sitting.",
    ),
  );
}
