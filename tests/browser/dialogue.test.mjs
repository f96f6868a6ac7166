// A kiosk's dialogue: the page's parts for it, the example pages, and the tutorial.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after } from "node:test";
import { eventually } from "./patience.mjs";
import { MARKUP, PHONE, visit } from "./visit.mjs";

// Another site, which serves the examples of a kiosk's own page.
const shop = createServer((request, response) =>
  response.end(readFileSync(request.url === "/tickets.html" ? "examples/tickets.html" : "examples/kiosk.html")),
).listen(0, "127.0.0.1");
after(() => shop.close());
await once(shop, "listening");
const origin = `http://127.0.0.1:${shop.address().port}`;
const config = `web_origins = ["${origin}"]\nfield_examples = 2`;

async function openExample({ kiosk, page, origins }, name) {
  origins.push(origin);
  const [{ link }] = await kiosk.command("link", "--kiosk");
  await Promise.all([page.waitForResponse(link), page.goto(`${origin}/${name}#${link}`)]);
}

/** Signs each letter that the sitting asks for. */
async function sit({ kiosk, shows }, letters) {
  for (const letter of letters) {
    await shows("#cue", `Next is “${letter}”`);
    await kiosk.rest(4);
    await shows("#cue", `Sign “${letter}” now: 1 of 1`);
    await kiosk.spell(letter);
  }
}

async function startSitting({ page, press, type }, letters) {
  await press(page.getByText("Teach an alphabet"));
  await type("Letters and digits", letters);
  await type("Each letter’s takes", "1");
  await press("Start the sitting");
}

visit(
  "guides a sitting through an alphabet, past a cancelled letter and a taught one",
  { taught: { b: "wave" }, panel: "teach", viewport: PHONE },
  async (tools) => {
    const { kiosk, page, press, shows, audit, isInView } = tools;
    await kiosk.rest(1);
    await startSitting(tools, "A, B, L l W Y");
    await sit(tools, "A");
    await shows("#sitting", "Letter 2 of 4: “L”");
    await isInView(page.locator("#cue"));
    await press("Cancel");
    await shows("#sitting", "It was not saved");
    await audit("alphabet");
    await press("Go on from “L”");
    await sit(tools, "L");
    await shows("#sitting", "Letter 3 of 4");
    await press("Cancel");
    await press("Skip “W”");
    await sit(tools, "Y");
    await shows("#sitting", "The sitting is over");
    assert.deepEqual(await kiosk.listed(), ["b 3", "A 1", "L 1", "Y 1"]);
  },
);

visit(
  "asks “Did you mean…?”, learns from the answer, and shows the signs to teach again",
  { taught: { hello: ["wave", "wave"], [MARKUP]: ["wave", "wave"] }, config, viewport: PHONE },
  async (tools) => {
    const { kiosk, page, link, press, shows, texts, audit } = tools;
    await openExample(tools, "kiosk.html");
    await kiosk.perform(...Array(10).fill("wave"));
    await shows("#said", "Did you mean…?");
    assert.deepEqual((await texts("#guesses button")).sort(), [MARKUP, "hello"]);
    await eventually(async () => {
      const usage = await kiosk.command("status", "--usage");
      assert(usage[0].near_misses >= 5);
    });
    await page.getByRole("button", { name: "hello" }).press("Enter");
    await eventually(async () => assert.equal((await kiosk.status()).field_examples, 1));

    await kiosk.command("only", "hello");
    await page.goto(`${link}#signs`);
    await shows("#remarks", "Listening only for 1 sign");
    await shows("#missed", "nearly missed");
    await audit("usage");
    await press("Listen for all");
    await press("Erase the field examples");
    await press("Erase");
    await shows("#notice", "Erased the field examples");
    const { menu, field_examples, examples, teach_again } = await kiosk.status();
    assert.deepEqual([menu, field_examples, examples], [null, 0, 4]);
    await press(`Teach again ${teach_again[0]}`);
    assert.equal(await page.locator("#gloss").inputValue(), teach_again[0]);
  },
);

visit("follows the tutorial from an empty store to a ticket", { config, panel: "teach" }, async (tools) => {
  const { kiosk, shows, teach, type } = tools;
  const tutorial = readFileSync("docs/tutorial.md", "utf8");
  const signs = { ticket: "wave", yes: "point", no: "two" };
  await type("Takes", "2");
  for (const [gloss, sign] of Object.entries(signs)) {
    assert(tutorial.includes(`\`${gloss}\``));
    await teach(gloss);
    await kiosk.perform(sign, sign);
    await shows("#saved", `Saved “${gloss}”`);
  }
  const [, letters] = tutorial.match(/Type `([A-Z]+)`/);
  await startSitting(tools, letters);
  await sit(tools, letters);
  await shows("#sitting", "The sitting is over");

  await openExample(tools, "tickets.html");
  await shows("#screen", "Sign TICKET");
  await kiosk.perform(signs.yes);
  await shows("#remark", "Again, please");
  await kiosk.perform(signs.ticket);
  await shows("#screen", "Spell your station");
  await kiosk.spell("hull");
  await shows("#screen", "To Hull?");
  await kiosk.perform(signs.yes);
  await shows("#remark", "Here is your ticket to Hull");
});
