// The real binary, with the drawn signer as its camera.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const RELEASE = resolve(process.env.CARGO_TARGET_DIR ?? "target", "release");
const HEADER_BYTES = "FRAME\n".length;
const LUMA_BYTES = 640 * 480;
const FRAME_BYTES = HEADER_BYTES + LUMA_BYTES * 1.5;
const FPS = 15;
const run = promisify(execFile);

/** Holds the takes that have been tracked, which several tests can use. */
const TAKES = mkdtempSync(join(tmpdir(), "fewsign-takes-"));
process.on("exit", () => rmSync(TAKES, { recursive: true }));

async function film(...words) {
  const options = { encoding: "buffer", maxBuffer: 1 << 30 };
  return (await run(join(RELEASE, "examples/film"), words, options)).stdout;
}

/** The frames of a film. The words are those that `film.rs` takes. */
export async function frames(...words) {
  const video = await film(...words);
  const start = video.length % FRAME_BYTES;
  return Array.from({ length: (video.length - start) / FRAME_BYTES }, (_, index) =>
    video.subarray(start + index * FRAME_BYTES, start + (index + 1) * FRAME_BYTES),
  );
}

/** A copy of a frame, with each pixel's brightness changed. */
export function relit(frame, change) {
  const copy = Buffer.from(frame);
  for (let at = HEADER_BYTES; at < HEADER_BYTES + LUMA_BYTES; at++) copy[at] = change(copy[at]);
  return copy;
}

export const [REST] = await frames(0);
export const [EMPTY_ROOM] = await frames(0, "--right=2000");
export const COVERED = relit(REST, () => 16);

/**
 * Unless it is live, the service reads every frame that it is shown and no other. So it gives the same
 * events however busy the machine is. A live camera keeps showing `scene`, at `fps` frames a second.
 */
export class Kiosk {
  scene = REST;
  fps = FPS;
  #folder = mkdtempSync(join(tmpdir(), "fewsign-"));
  #options = { cwd: this.#folder, env: { ...process.env, FEWSIGN_CONFIG: "config.toml" }, maxBuffer: 1 << 26 };
  #service;
  #port = 0;
  #seed = 100;
  #enrolled = new Map();

  constructor(settings = "") {
    this.write("config.toml", `store = "signs.db"\n${settings}`);
  }

  path(name) {
    return join(this.#folder, name);
  }

  write(name, contents) {
    writeFileSync(this.path(name), contents);
  }

  async command(...words) {
    const { stdout } = await run(join(RELEASE, "fewsign"), words, this.#options);
    return stdout.split("\n").filter(Boolean).map(JSON.parse);
  }

  async status() {
    return (await this.command("status"))[0];
  }

  /** Each sign's gloss and its number of examples. */
  async listed() {
    return (await this.command("signs", "list")).map((sign) => `${sign.gloss} ${sign.examples}`);
  }

  /** Teaches from files, with one take for each of `signs`. No two takes in a store are the same. */
  async enroll(gloss, signs, ...flags) {
    const files = [];
    for (const sign of signs) {
      const seed = this.#enrolled.get(sign) ?? 1;
      this.#enrolled.set(sign, seed + 1);
      files.push(join(TAKES, `${sign}-${seed}.pose`));
      if (existsSync(files.at(-1))) continue;
      this.write("take.y4m", await film(seed, sign));
      await this.command("extract", "take.y4m", "-o", files.at(-1));
    }
    await this.command("enroll", gloss, ...files, ...flags);
  }

  /** Teaches invented signs from landmarks. They are named sign0, sign1 and so on. */
  async enrollInvented(count, takes) {
    const words = ["simulate", "signs", "-o", "corpus", `--count=${count}`, `--signers=${takes}`];
    await run(join(RELEASE, "fewsign-train"), words, this.#options);
    await this.command("enroll", "--corpus", "corpus");
  }

  /** Returns the link that it prints. After a restart it has the same port. */
  async start({ live = false } = {}) {
    await this.command("models");
    const words = ["run", "--input", "-", "--web", `127.0.0.1:${this.#port}`, ...(live ? ["--live"] : [])];
    this.#service = spawn(join(RELEASE, "fewsign"), words, { ...this.#options, stdio: ["pipe", "ignore", "pipe"] });
    this.#service.stdin.on("error", () => {}).write(`YUV4MPEG2 W640 H480 F${FPS}:1\n`);
    if (live) this.#stream(this.#service.stdin);
    const link = await new Promise((found, failed) => {
      const lines = createInterface(this.#service.stderr).on("close", () => failed(new Error("it printed no link")));
      lines.on("line", (line) => /http:\S+/.test(line) && found(line.match(/http:\S+/)[0]));
    });
    this.#port = new URL(link).port;
    return link;
  }

  async #stream(camera) {
    for (let count = 0; camera.writable; count++) {
      // A sensor's noise, without which a live camera would seem frozen.
      const frame = Buffer.from(this.scene);
      frame.fill(frame[HEADER_BYTES] - (count % 16), HEADER_BYTES, HEADER_BYTES + 640 * 8);
      await Promise.all([new Promise((written) => camera.write(frame, written)), sleep(1000 / this.fps)]);
    }
  }

  async show(frames) {
    for (const frame of frames) await new Promise((written) => this.#service.stdin.write(frame, written));
  }

  rest(seconds, scene = REST) {
    return this.show(Array(Math.ceil(seconds * FPS)).fill(scene));
  }

  async perform(...signs) {
    await this.show(await frames(this.#seed++, ...signs));
    await this.rest(0.5);
  }

  async spell(word) {
    await this.show(await frames(this.#seed++, word, "--spell"));
    await this.rest(1);
  }

  signal(name) {
    this.#service.kill(name);
  }

  async stop() {
    this.signal("SIGTERM");
    const [status] = await once(this.#service, "exit");
    return status;
  }

  async remove() {
    if (this.#service?.kill("SIGKILL")) await once(this.#service, "exit");
    rmSync(this.#folder, { recursive: true });
  }
}
