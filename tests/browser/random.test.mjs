// Mixes random actions with reloads, restarts and a cut connection. After each, the page must agree with the
// command line. SEED chooses another mixture.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { eventually } from "./patience.mjs";
import { visit } from "./visit.mjs";

const SEED = Number(process.env.SEED ?? 1);
/** Each step is taken this many times, in a random order. */
const ROUNDS = 2;

/** Carries the browser's connections to the service. While it is cut it closes nothing, and drops every byte. */
async function cableTo(port) {
  const sockets = new Set();
  const cable = { isCut: false };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    let isBroken = false;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (bytes) => (isBroken ||= cable.isCut) || to.write(bytes));
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => (server.close(), sockets.forEach((socket) => socket.destroy()));
  return Object.assign(cable, { port: server.address().port, close });
}

visit(
  `agrees with the command line after each random step, with seed ${SEED}`,
  { prepare: (kiosk) => kiosk.enrollInvented(10, 2) },
  async (tools) => {
    const { t, kiosk, page, link, origins, shows, texts, button, open, countDown } = tools;
    const [cable, cabled] = [await cableTo(new URL(link).port), new URL(`${link}#signs`)];
    t.after(cable.close);
    cabled.port = cable.port;
    origins.push(cabled.origin);
    await page.goto(cabled.href);

    let state = SEED;
    const random = (count) => (state = (state * 48271) % 0x7fffffff) % count;
    const pick = (items) => items[random(items.length)];
    const anySign = async () => pick(await kiosk.command("signs", "list")).gloss;
    const newName = () => `name ${random(1e6)}`;
    const press = async (target) => {
      await (typeof target === "string" ? button(target) : target).focus();
      await tools.press(target);
    };
    /** Asks as another client would. */
    const ask = async (request) => {
      const options = {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(request),
      };
      assert((await fetch(link.replace("/?", "/service?"), options)).ok);
    };
    const isTeaching = async () => (await kiosk.status()).service === "teaching";
    const sometimesUndo = async (text) => {
      await shows("#notice", text);
      if (random(3)) return;
      await press("Undo");
      await shows("#notice", "Undone");
    };

    const steps = {
      async remove() {
        const gloss = await anySign();
        await press(`Remove ${gloss}`);
        await sometimesUndo(`Removed “${gloss}”`);
      },
      async rename() {
        const to = newName();
        await press(`Rename ${await anySign()}`);
        await page.locator("dialog input").fill(to);
        await press("Rename");
        await sometimesUndo(`to “${to}”`);
      },
      async drop() {
        const gloss = await anySign();
        await page.reload();
        await shows("#count", "attention");
        await press(`Replay ${gloss}`);
        await press("Drop Take 1");
        await sometimesUndo(`“${gloss}”`);
      },
      async restore() {
        await kiosk.command("signs", "remove", await anySign());
        const { entry } = pick(await kiosk.command("signs", "list", "--removed"));
        await open("Removed");
        await press(
          page.locator("#removed > li", { hasText: `entry ${entry} ` }).getByRole("button", { name: "Restore" }),
        );
        await sometimesUndo("Restored");
        await open("Taught");
      },
      async teach() {
        if (await isTeaching()) await ask({ do: "cancel" });
        await open("Teach");
        await page.locator("#gloss").fill(newName());
        await page.getByLabel("Takes", { exact: true }).fill("1");
        await press("Start");
        await countDown();
        if (random(2)) {
          await kiosk.perform("wave");
          await shows("#saved", "Saved");
        }
        await open("Signs");
      },
      async "pause or resume"() {
        await ((await button("Resume").count()) ? press("Resume") : ask({ do: "pause" }));
      },
      async "rename elsewhere"() {
        await kiosk.command("signs", "rename", await anySign(), newName());
      },
      async reload() {
        await page.reload();
      },
      async restart() {
        await kiosk.stop();
        await agree();
        await kiosk.command("signs", "rename", await anySign(), newName());
        await kiosk.start();
      },
      async cut() {
        cable.isCut = true;
        await kiosk.command("signs", "remove", await anySign());
        await shows("#cue", "Not connected");
        cable.isCut = false;
      },
    };

    const cues = { ready: /^Watching$/, paused: /^Paused$/, teaching: /^Sign now/, null: /Not connected/ };
    const agree = () =>
      eventually(async () => {
        const [status, signs] = [await kiosk.status(), await kiosk.command("signs", "list")];
        assert.match((await texts("#cue")).join(), cues[status.service]);
        const cards = (await texts("#signs > li:not(.gap)")).map((card) =>
          card
            .match(/^(.*?)id (\d+) · (\d+) take/)
            .slice(1)
            .join(),
        );
        assert.deepEqual(cards.sort(), signs.map(({ gloss, id, examples }) => [gloss, id, examples].join()).sort());
        return status;
      });

    const waiting = Array(ROUNDS).fill(Object.keys(steps)).flat();
    const taken = [];
    try {
      while (waiting.length) {
        taken.push(...waiting.splice(random(waiting.length), 1));
        await steps[taken.at(-1)]();
        const { fingerprint } = await agree();
        await page.evaluate(() => (location.hash = "signs/copy"));
        await shows("#fingerprint", fingerprint);
        await page.evaluate(() => (location.hash = "signs"));
        await shows("#count", "attention");
      }
    } finally {
      t.diagnostic(taken.join(", "));
    }
  },
);
