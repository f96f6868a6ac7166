// The real binary, with the drawn signer as its camera.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const RELEASE = resolve(process.env.CARGO_TARGET_DIR ?? "target", "release");
const FRAME_BYTES = "FRAME\n".length + 640 * 480 * 1.5;
const FRAME_MS = 1000 / 15;
const run = promisify(execFile);

async function film(seed, signs) {
  const { stdout } = await run(join(RELEASE, "examples/film"), [seed, ...signs], {
    encoding: "buffer",
    maxBuffer: 1 << 30,
  });
  const start = stdout.length % FRAME_BYTES;
  return Array.from({ length: (stdout.length - start) / FRAME_BYTES }, (_, index) =>
    stdout.subarray(start + index * FRAME_BYTES, start + (index + 1) * FRAME_BYTES),
  );
}

export class Kiosk {
  folder = mkdtempSync(join(tmpdir(), "fewsign-"));
  #port = 0;
  #queue = [];
  #seed = 100;

  constructor(settings) {
    writeFileSync(join(this.folder, "config.toml"), `store = "signs.db"\n${settings}`);
    this.options = { cwd: this.folder, env: { ...process.env, FEWSIGN_CONFIG: "config.toml" } };
  }

  async command(...words) {
    const { stdout } = await run(join(RELEASE, "fewsign"), words, this.options);
    return stdout.split("\n").filter(Boolean).map(JSON.parse);
  }

  /** Returns the link that it prints. After a restart it has the same port. */
  async start() {
    await this.command("models");
    const [rest] = await film(0, []);
    const words = ["run", "--input", "-", "--live", "--web", `127.0.0.1:${this.#port}`];
    this.service = spawn(join(RELEASE, "fewsign"), words, { ...this.options, stdio: ["pipe", "ignore", "pipe"] });
    this.#feed(
      this.service.stdin.on("error", () => {}),
      rest,
    );
    const [line] = await once(createInterface(this.service.stderr), "line");
    const link = line.match(/http:\S+/)[0];
    this.#port = new URL(link).port;
    return link;
  }

  async #feed(camera, rest) {
    camera.write("YUV4MPEG2 W640 H480 F15:1\n");
    for (let count = 0; camera.writable; count++) {
      const frame = Buffer.from(this.#queue.shift() ?? rest);
      // A sensor's noise, without which the camera would seem frozen.
      frame.fill(200 + (count % 16), 6, 6 + 640 * 8);
      await Promise.all([new Promise((written) => camera.write(frame, written)), sleep(FRAME_MS)]);
    }
  }

  async perform(...signs) {
    this.#queue.push(...(await film(this.#seed++, signs)));
    while (this.#queue.length) await sleep(FRAME_MS);
  }

  async stop() {
    this.service.kill();
    const [status] = await once(this.service, "exit");
    return status;
  }

  remove() {
    this.service?.kill("SIGKILL");
    rmSync(this.folder, { recursive: true });
  }
}
