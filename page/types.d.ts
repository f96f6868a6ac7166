// What the service sends. These follow src/link/snapshot.rs, src/link/status.rs, src/link/clip.rs,
// src/review.rs and crates/store.

type Role = "word" | "ignore" | "pause";
type Fault = "camera" | "covered" | "frozen" | "no_signs" | "serial" | "store";
type Hint = "ok" | "too_near" | "too_far" | "cut_off" | "too_dark" | "rotated";
type Sign = { id: number; gloss: string; role: Role };

/** 75 points, in thousandths of the picture. */
type Skeleton = ([number, number] | null)[];
type Frame = { aspect: number; points: Skeleton };
type Clip = { aspect: number; frames: [number, Skeleton][] };

type Snapshot = {
  run: number;
  uptime_ms: number;
  revision: number;
  condition: "ready" | "paused" | "teaching" | Fault;
  paused: boolean;
  faults: Partial<Record<Fault, string>>;
  camera: CameraHealth | null;
  framing: Hint | null;
  picture: Hint | null;
  set: { signs: number; examples: number; fingerprint: string };
  settings: { slip: number } & Record<string, unknown>;
  serial_port: string | null;
  dropped_serial_lines: number;
  dropped_stdout_lines: number;
  menu: number | null;
  words: number | null;
  field_examples: number;
  usage: SignUsage[];
  days: Day[];
  lesson: Lesson | null;
  attempts: Attempt[];
};
type SignUsage = { id: number; gloss: string; reported: number; near_misses: number };
type CameraHealth = { fps: number; tracked_fps: number; light: number; damaged_frames: number };
type Day = {
  day: string;
  starts: number;
  fps: number;
  accepted: number;
  unknown: number;
  faults: Record<string, number>;
};
type Lesson = { gloss: string; role: Role; wanted: number; takes: number[]; at_ms: number } & (
  | { stage: "countdown"; seconds: number }
  | { stage: "recording"; refused: string | null }
  | { stage: "storing" }
  | ({ stage: "taught" } & Addition)
  | { stage: "abandoned"; reason: string }
);
type Addition = { sign: Sign; examples: number[]; is_new: boolean };
type Candidate = Sign & { score: number };
type Attempt = {
  movement: number;
  at_ms: number;
  matched: Candidate | null;
  word: string | null;
  others: Candidate[];
  learned: Addition | null;
};

type StoredSign = Sign & { examples: number[] };
type Removed = Sign & { examples: number; entry: number; whole: boolean; removed_at: string };
type Contents = {
  signs: StoredSign[];
  twins: [number, number][];
  removed: Removed[];
  fingerprint: string;
  /** The page adds this. */
  byId: Map<number, StoredSign>;
};
type SentReview = {
  id: number;
  leave_one_out: number | null;
  odd_takes: number[];
  unused_takes: number[];
  damaged_takes: number[];
  alike: [id: number, takes: number][];
  mirror: number | null;
  near: [id: number, score: number][];
};
type Replacement = {
  removed: string[];
  replaced: string[];
  added: string[];
  unchanged: number;
  settings_differ: boolean;
};
type Finding = { check: string; ok: boolean; message: string };
/** Why a request failed. */
type Details = { kind: string; gloss?: string; id?: number; role?: Role; take?: number };

// The page's own types.

type Markup = { tag: string; attributes: Record<string, any>; children: Content[] };
type Content = Markup | string | false | null | undefined | Content[];
type Tone = "good" | "bad" | "plain";
type Listener = {
  connect(hasRestarted: boolean): void;
  snapshot(now: Snapshot): void;
  frame(frame: Frame): void;
  disconnect(): void;
};
type Loaded<Value> = { value?: Value; isFresh: boolean; failure?: Failure };
/** The large line under the picture, and the lines under that. */
type Cue = { kind: Tone | "wait" | "go"; text: string; lines?: Content };
/** Where a card was in its list. */
type Place = { list: string; index: number; key: unknown; height: number };
type Notice = { text: string; failure?: Failure; undo?: () => Promise<void>; place?: Place; isInPlace?: boolean };
type Question = {
  title: string;
  body?: Content;
  /** The name that has been typed, if the question asks for one. */
  answer?: string;
  /** Whether the taught glosses are offered as answers. */
  suggests?: boolean;
  confirm: string;
  act(answer: string): unknown;
  failure?: Failure;
};
/** A review whose lists hold ids of examples. `reviewed` holds all that the sign had. */
type Review = SentReview & { reviewed: number[]; odd: number[]; unused: number[]; damaged: number[] };
type Problem = { weight: number; title: string; cure: string };
