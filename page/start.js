// Draws the whole page, and starts to follow the service.

/** @type {Record<string, { tab: string, title: string, content: (view: string) => Content }>} */
const PANELS = {
  aim: { tab: "Aim", title: "Aim the camera", content: aimPanel },
  teach: { tab: "Teach", title: "Teach a sign", content: teachPanel },
  signs: { tab: "Signs", title: "Signs", content: signsPanel },
  try: { tab: "Try", title: "Try your signs", content: tryPanel },
  health: { tab: "Health", title: "Health", content: healthPanel },
};

/** The address ends in the name of a panel, and perhaps of one of its views, as in `#signs/removed`. */
let route = location.hash.slice(1).split("/");

function openPanel() {
  return Object.hasOwn(PANELS, route[0]) ? route[0] : "aim";
}

function pageView() {
  const open = openPanel();
  const tabs = Object.entries(PANELS).map(([name, { tab }]) =>
    h("a", { href: `#${name}`, "aria-current": name === open && "page" }, tab),
  );
  return [
    h("header", {}, h("h1", {}, "Fewsign"), h("nav", { "aria-label": "Steps" }, tabs)),
    h(
      "main",
      { "data-panel": open },
      stageView(open),
      h(
        "section",
        { id: `${open}-panel`, "aria-labelledby": "title", tabindex: -1 },
        h("h2", { id: "title" }, PANELS[open].title),
        PANELS[open].content(route[1] ?? ""),
      ),
      progressView(),
      noticeBar(),
    ),
    questionDialog(),
  ];
}

function draw() {
  // Every panel needs the list of signs sooner or later.
  loadContents();
  keepingPlace(() => patchChildren(/** @type {Element} */ (document.getElementById("page")), pageView()));
  drawLive();
  sweepCache();
  for (const wake of drawWaiters.splice(0)) wake();
}

addEventListener("hashchange", () => {
  const before = openPanel();
  [route, notice, question] = [location.hash.slice(1).split("/"), undefined, undefined];
  resetSignList();
  draw();
  if (openPanel() === before) return;
  scrollTo(0, 0);
  (document.getElementById("gloss") ?? document.getElementById(`${openPanel()}-panel`))?.focus({ preventScroll: true });
});

draw();
follow({
  frame: drawLive,
  connect(hasRestarted) {
    // A failure to reach the service is over, and one that has restarted has forgotten how to undo.
    if (hasRestarted || notice?.failure) notice = undefined;
  },
  snapshot(now) {
    followLesson(now);
    followSitting(now);
    update();
  },
  disconnect() {
    [question, wantedSlip] = [undefined, undefined];
    stopPreview();
    update();
  },
});
