// The live picture, and the large line under it that says what the device is doing.

/** The last movement's outcome is shown for this long. */
const GLOSS_SHOWN_MS = 8000;
/** @type {Fault[]} */
const CAMERA_FAULTS = ["camera", "covered", "frozen"];

/** @type {Frame | undefined} */
let liveFrame;

/** @param {Snapshot} now */
function cameraFault(now) {
  return CAMERA_FAULTS.find((fault) => fault in now.faults);
}

/**
 * Says why the pictures are hard to read, unless a fault of the camera says it better.
 * @param {Snapshot} now
 */
function pictureLine(now) {
  return now.picture && !cameraFault(now) && verdict("bad", "Picture", `${HINTS[now.picture]}.`);
}

/** @param {Frame} [frame] */
function drawLive(frame = liveFrame) {
  const hasPictures = snapshot && !snapshot.faults.camera && !snapshot.faults.frozen;
  liveFrame = hasPictures ? frame : undefined;
  const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("live"));
  drawSkeleton(canvas, frame?.aspect ?? 4 / 3, liveFrame?.points ?? [], liveFrame && preview.picture);
}

/**
 * @param {string} panel
 * @returns {Cue}
 */
function currentCue(panel) {
  if (!snapshot) {
    if (connection.state === "connecting") return { kind: "wait", text: "Connecting…" };
    return connection.state === "revoked"
      ? { kind: "bad", text: "⚠ Access was revoked", lines: [h("li", {}, explain({ kind: "revoked" }))] }
      : { kind: "bad", text: "⚠ Not connected", lines: [h("li", {}, "The page keeps trying to reach the device.")] };
  }
  const { attempts, condition, lesson, paused, uptime_ms } = snapshot;
  const [fault, [last]] = [cameraFault(snapshot), attempts];
  if (fault) return { kind: "bad", text: `⚠ ${FAULTS[fault].title}`, lines: [h("li", {}, FAULTS[fault].cure)] };
  if (condition === "teaching") return teachingCue(snapshot);
  const outcome = panel === "teach" ? lessonOutcomeCue(snapshot) : undefined;
  const lines = outcome?.lines;
  if (paused) return { kind: "wait", text: "Paused", lines };
  const isLatest = last && !(outcome && lesson && lesson.at_ms >= last.at_ms);
  if (isLatest && uptime_ms - last.at_ms < GLOSS_SHOWN_MS) {
    if (last.word) return { kind: "good", text: last.word, lines };
    if (last.matched?.role === "word") return { kind: "good", text: last.matched.gloss, lines };
    return { kind: "wait", text: last.matched ? "(ignored)" : "(unknown)", lines };
  }
  return outcome ?? { kind: "plain", text: "Watching" };
}

/** @param {string} panel */
function stageView(panel) {
  const { kind, text, lines } = currentCue(panel);
  const faults = /** @type {Fault[]} */ (Object.keys(snapshot?.faults ?? {})).filter(
    (fault) => !CAMERA_FAULTS.includes(fault) && !(fault === "no_signs" && panel === "teach"),
  );
  const resume = button("Resume", "", () => call("service", "resume"));
  return h(
    "section",
    { id: "stage", "aria-label": "Camera", tabindex: -1 },
    h("canvas", { id: "live", width: 640, role: "img", "aria-label": "The tracked skeleton, as in a mirror" }),
    h(
      "div",
      { role: "status", "aria-atomic": "false" },
      h("p", { id: "cue", "data-kind": kind, dir: "auto" }, text),
      h(
        "ul",
        { id: "remarks", class: "lines" },
        snapshot?.paused && h("li", { key: "paused", class: "row" }, "No sign is reported during a pause.", resume),
        snapshot && listeningLines(snapshot),
        lines,
        snapshot && panel !== "aim" && panel !== "health" && pictureLine(snapshot),
        faults.map((fault) => verdict(fault === "no_signs" ? "plain" : "bad", FAULTS[fault].title, FAULTS[fault].cure)),
      ),
    ),
  );
}
