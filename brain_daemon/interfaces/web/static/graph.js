// The graph page: ask for a screenful, and let the owner search, focus and expand.

import { Drawing } from "./drawing.js";
import { followGestures } from "./gestures.js";
import { seed, settle } from "./layout.js";

const isPhone = matchMedia("(max-width: 760px), (max-height: 500px)").matches;
const SIZES = isPhone ? { first: 36, step: 14, limit: 200 } : { first: 100, step: 30, limit: 500 };

const byId = (id) => document.getElementById(id);
const map = byId("map"), field = document.querySelector("#finder input"), found = byId("found");
const drawing = new Drawing(map, choose);

async function ask(question) {
  const response = await fetch("/api/graph", { method: "POST", body: JSON.stringify(question) }).catch(() => {
    throw new Error("The daemon does not answer. Is it running?");
  });
  const reply = await response.json().catch(() => ({ error: `Refused (${response.status}). Reload the page.` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

const tell = (error) => (byId("shown").textContent = error.message);

// With `keep`, what is on screen stays. Past the limit, the nodes farthest from the focus go.
async function load(focus, keep = []) {
  map.ariaBusy = "true";
  try {
    const add = focus ? SIZES.step : SIZES.first;
    const reply = await ask({ focus, keep: keep.map((node) => node.id), add, limit: SIZES.limit });
    const known = new Map(keep.map((node) => [node.id, node]));
    const nodes = new Map(reply.nodes.map((row) => [row.id, known.get(row.id) ?? row]));
    const edges = reply.edges.map((e) => ({ kind: e.kind, from: nodes.get(e.source), to: nodes.get(e.target) }));
    const shown = [...nodes.values()], { left, right, top, bottom } = drawing.bounds;
    seed(shown, known.get(focus) ?? { x: 0, y: 0 });
    settle(shown, edges, { heat: keep.length ? 0.4 : 1, aspect: Math.sqrt((right - left) / Math.max(200, bottom - top)) });
    drawing.show(shown, edges);
    const count = `${shown.length} of ${reply.total.toLocaleString("en")} shown`;
    byId("shown").textContent = [count, ...reply.notices].join(". ");
    byId("blank").hidden = edges.length > 0 || Boolean(focus) || shown.length > 8;
    choose(nodes.get(focus) ?? null);
    if (!focus) drawing.fit();
  } finally {
    map.ariaBusy = "false";
  }
}

function choose(node) {
  drawing.focus = node;
  byId("chosen").hidden = !node;
  byId("key").hidden = Boolean(node);
  history.replaceState(null, "", node ? `?${new URLSearchParams({ focus: node.id })}` : location.pathname);
  if (!node) return drawing.draw();
  const near = drawing.around(node), chip = document.querySelector("#chosen .chip");
  document.querySelector("#chosen h2").textContent = node.label;
  chip.className = `chip ${node.tone}`;
  chip.textContent = node.tone === "plain" ? "note" : node.tone + (node.trust === null ? "" : ` · trust ${(Math.floor(node.trust * 100) / 100).toFixed(2)}`);
  byId("ties").textContent = `${near.size - 1} of ${node.degree.toLocaleString("en")} connections shown`;
  const place = node.ref.split("/").map(encodeURIComponent).join("/");
  byId("visit").href = `/${node.kind === "note" ? "note" : "belief"}/${place}`;
  byId("expand").disabled = near.size - 1 >= node.degree;
  drawing.fit([...near]);
}

function expand() {
  const { focus, nodes } = drawing;
  const distance = (node) => Math.hypot(node.x - focus.x, node.y - focus.y);
  load(focus.id, nodes.toSorted((a, b) => distance(a) - distance(b))).catch(tell);
}

function tap(point) {
  const node = drawing.nearest(point);
  if (node && node === drawing.focus) return expand();
  choose(node);
}

function offer(rows) {
  const buttons = rows.map((row) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: row.label });
    button.append(Object.assign(document.createElement("small"), { textContent: row.kind === "note" ? row.ref : "belief" }));
    button.addEventListener("click", () => {
      found.hidden = true;
      field.blur();
      load(row.id).catch(tell);
    });
    return button;
  });
  found.replaceChildren(...(buttons.length ? buttons : ["No title has those words."]));
  found.hidden = false;
}

let searching = Promise.resolve();
field.addEventListener("input", () => {
  const query = field.value.trim();
  found.hidden ||= !query;
  // One at a time, and only the latest.
  searching = searching
    .then(async () => {
      if (query && query === field.value.trim()) offer((await ask({ query })).nodes);
    })
    .catch(tell);
});
field.addEventListener("keydown", (event) => (found.hidden ||= event.key === "Escape"));
byId("finder").addEventListener("submit", async (event) => {
  event.preventDefault();
  await searching;
  field.value.trim() ? found.querySelector("button")?.click() : load(null).catch(tell);
});

followGestures(map, { pan: (dx, dy) => drawing.pan(dx, dy), zoom: (by, at) => drawing.zoom(by, at), tap });
map.addEventListener("pointerdown", () => (found.hidden = true));
const buttons = {
  closer: () => drawing.zoom(1.4),
  farther: () => drawing.zoom(1 / 1.4),
  fit: () => drawing.fit(),
  expand,
  isolate: () => load(drawing.focus.id).catch(tell),
  release: () => choose(null),
  overview: () => load(null).catch(tell),
};
for (const [id, act] of Object.entries(buttons)) byId(id).addEventListener("click", act);
addEventListener("resize", () => drawing.draw());

load(new URLSearchParams(location.search).get("focus")).catch((error) => load(null).finally(() => tell(error)).catch(tell));
