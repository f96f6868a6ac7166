// The page's words for what the service reports. The command line has its own, which name flags and files.

/** @param {string} gloss */
function quote(gloss) {
  return `“${gloss}”`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/** @type {Record<Role, { choice: string, kind: string }>} */
const ROLES = {
  word: { choice: "give its name", kind: "a word" },
  ignore: { choice: "be ignored", kind: "a movement to ignore" },
  pause: { choice: "pause and resume", kind: "a sign that pauses and resumes" },
};

/** @type {Record<Fault, { title: string, cure: string }>} */
const FAULTS = {
  camera: { title: "No pictures from the camera", cure: "Check its cable, or unplug it and plug it in again." },
  covered: { title: "The camera is covered", cure: "Clear the lens, or add light." },
  frozen: { title: "The picture is frozen", cure: "Unplug the camera and plug it in again." },
  no_signs: { title: "No word is taught yet", cure: "Teach one, or import some under Signs." },
  serial: { title: "The serial line does not work", cure: "Check its cable, and see Health." },
  store: { title: "The saved signs have a fault", cure: "Look for a damaged take under Signs, and see Health." },
};

/** @type {Record<Hint, string>} */
const HINTS = {
  ok: "good",
  cut_off: "the head or chest is cut off, so tilt or turn the camera",
  too_near: "too near, so step back",
  too_far: "too far, so come closer",
  too_dark: "too dark, so add light",
  rotated: "not upright, so turn the camera",
};

/**
 * By a `Reason` of crates/core/src/codes.rs, a `kind` of src/link/web/failure.rs, or one of the page's own.
 * @type {Record<string, string | ((failure: Details & { gloss: string }) => string)>}
 */
const FAILURES = {
  no_answer: "The device did not answer, so that may not have been done.",
  revoked: "This link no longer works. Ask whoever looks after the device for its new link.",
  too_large: "That is too large for the device to take.",
  importing: "Another import is under way. Try again when it has ended.",
  unreadable_file: "The file cannot be read. Choose it again.",

  empty_gloss: "Give the sign a name.",
  no_letters: "No letter is left to teach. Type others, or untick “Skip”.",
  long_gloss: "That name is too long. Choose a shorter one.",
  bad_gloss: "Two signs have that name, spelt in different ways. Type one of them exactly.",
  gloss_taken: ({ gloss }) => `There is a sign called ${quote(gloss)} already. Rename one of the two.`,
  other_role: ({ gloss, role = "word" }) => `${quote(gloss)} is ${ROLES[role].kind} already. Choose another name.`,
  taken: "That name belongs to another kind of sign. Rename that sign first.",
  no_such_sign: "That sign or take has gone since.",
  nothing: "That has been done already, or it is too late for it.",
  changed_since: "That can no longer be undone, because the signs have changed. Look under Removed.",
  already_teaching: "A sign is being taught. Finish or cancel that first.",
  movement_gone: "That movement is no longer kept. Make it again.",
  unusable_movement: "That movement cannot be a take. Make it again, once, with your hands in view.",
  damaged_take: ({ gloss, take }) => `Take ${take} of ${quote(gloss)} is damaged. Drop it first.`,
  unreadable_take: ({ gloss, take }) => `Take ${take} of ${quote(gloss)} uses a hand that this device does not read.`,
  full: "The device has no room for more signs or takes. Remove some first.",

  not_an_export: "That file holds no signs from Fewsign. Choose one that Export made.",
  damaged_export: "That file is damaged or cut short. Export it again.",
  newer_export: "That file is from a newer release of Fewsign. Upgrade this device first.",
  other_posture: "The file’s signs were taught in another posture, so they can only replace these.",
  id_clash: ({ gloss, id }) =>
    `${quote(gloss)} has id ${id} in the file, which does not fit this device’s ids. ` +
    "Add the signs with new ids, or let them replace these.",

  no_store: "No sign is taught yet.",
  busy: "The device is busy with its signs. Try again in a moment.",
  disk_full: "The device’s disk is full. Space has to be freed on it.",
  disk: "The device’s disk is full or failing. See Health.",
  read_only: "The device is not allowed to read or change its signs. See Health.",
  volatile: "The device would forget any change when it restarts. See Health.",
  damaged: "The saved signs are damaged. They have to be replaced from an export. See Health.",
  newer: "The signs were saved by a newer release of Fewsign. Upgrade this device.",

  camera: "The camera gives no usable pictures.",
  lost: "Your hands were lost. Keep them in view and well lit.",
  long: "It went on too long. Lower your hands after the sign.",
  left: "You left the picture. Stay in view until the last take.",
  cancelled: "It was cancelled.",
  timeout: "No take came in time.",
};

/** @param {Details} details */
function explain(details) {
  const words = FAILURES[details.kind] ?? "The device could not do that. See Health.";
  return typeof words === "string" ? words : words({ gloss: "", ...details });
}

/** Something that could not be done. Its message is fit to show. */
class Failure extends Error {
  /** @param {Details} details */
  constructor(details) {
    super(explain(details));
    this.details = details;
  }
}
