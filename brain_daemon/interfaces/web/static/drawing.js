// Draw the graph as SVG. Titles only ever go in as text.

import { placeLabels } from "./layout.js";

const LINE_CHARS = 24;
const LINE_HEIGHT = 14;
const FINGER_PIXELS = 22;
const ZOOM = { least: 0.05, most: 8, fitted: 2.2 };

const byId = (id) => document.getElementById(id);
const ruler = document.createElement("canvas").getContext("2d");

function element(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  set(made, attributes);
  made.append(...children);
  return made;
}

function set(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
}

// Two lines at most, broken between words where that is possible.
function wrapped(text) {
  const letters = [...text];
  if (letters.length <= LINE_CHARS) return [text];
  const space = letters.lastIndexOf(" ", LINE_CHARS);
  const end = space > 8 ? space : LINE_CHARS;
  const rest = [...letters.slice(end).join("").trim()];
  const second = rest.length > LINE_CHARS ? `${rest.slice(0, LINE_CHARS - 1).join("").trim()}…` : rest.join("");
  return [letters.slice(0, end).join(""), second];
}

export class Drawing {
  nodes = [];
  edges = [];
  focus = null;
  view = { x: 0, y: 0, scale: 1 };
  #frame = 0;

  constructor(map, onKey) {
    this.map = map;
    this.onKey = onKey;
    ruler.font = `12px ${getComputedStyle(map).fontFamily}`;
  }

  show(nodes, edges) {
    Object.assign(this, { nodes, edges });
    for (const node of nodes) if (!node.shape) this.#make(node);
    for (const edge of edges) edge.line = element("line", { class: edge.kind });
    byId("edges").replaceChildren(...edges.map((edge) => edge.line));
    byId("nodes").replaceChildren(...nodes.map((node) => node.shape));
    byId("labels").replaceChildren(...nodes.map((node) => node.text));
  }

  #make(node) {
    const r = (node.radius = Math.min(11, (node.kind === "claim" ? 5.5 : 3.5) + Math.log2(1 + node.degree) * 0.8));
    const d = node.kind === "claim"
      ? `M0 ${-1.25 * r}L${1.25 * r} 0L0 ${1.25 * r}L${-1.25 * r} 0Z`
      : `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
    const named = { tabindex: 0, role: "button", "aria-label": node.label };
    node.shape = element("path", { d, class: `node ${node.tone}`, ...named }, element("title", {}, node.label));
    node.shape.addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === " ") this.onKey(node);
    });
    node.lines = wrapped(node.label);
    node.width = Math.max(...node.lines.map((line) => ruler.measureText(line).width)) + 2;
    const spans = node.lines.map((line, at) => element("tspan", { x: 0, y: 11 + at * LINE_HEIGHT }, line));
    node.text = element("text", { class: node.kind }, ...spans);
  }

  // The part of the map that the search box and the panel leave free.
  get bounds() {
    const map = this.map.getBoundingClientRect(), panel = byId("panel").getBoundingClientRect();
    return { left: 4, right: map.width - 4, top: 64, bottom: Math.max(panel.top - map.top, map.height / 2) - 6 };
  }

  onScreen({ x, y }) {
    return { x: x * this.view.scale + this.view.x, y: y * this.view.scale + this.view.y };
  }

  nearest(point) {
    const distance = (node) => Math.hypot(this.onScreen(node).x - point.x, this.onScreen(node).y - point.y);
    const [closest] = this.nodes.toSorted((a, b) => distance(a) - distance(b));
    return closest && distance(closest) <= FINGER_PIXELS ? closest : null;
  }

  around(node) {
    const ends = this.edges.filter((e) => e.from === node || e.to === node).flatMap((e) => [e.from, e.to]);
    return new Set([node, ...ends]);
  }

  fit(nodes = this.nodes) {
    if (!nodes.length) return;
    const { left, right, top, bottom } = this.bounds;
    const span = (axis) => [Math.min(...nodes.map((n) => n[axis])), Math.max(...nodes.map((n) => n[axis]))];
    const [[x0, x1], [y0, y1]] = [span("x"), span("y")];
    const margin = Math.min(200, (right - left) / 4);
    const scale = Math.min(ZOOM.fitted, (right - left - margin) / (x1 - x0 || 1), (bottom - top - 70) / (y1 - y0 || 1));
    this.view.scale = Math.max(ZOOM.least, scale);
    this.view.x = (left + right - (x0 + x1) * this.view.scale) / 2;
    this.view.y = (top + bottom - (y0 + y1) * this.view.scale) / 2;
    this.draw();
  }

  pan(dx, dy) {
    this.view.x += dx;
    this.view.y += dy;
    this.#drawSoon();
  }

  zoom(factor, about) {
    const { left, right, top, bottom } = this.bounds;
    const { x, y } = about ?? { x: (left + right) / 2, y: (top + bottom) / 2 };
    const scale = Math.min(ZOOM.most, Math.max(ZOOM.least, this.view.scale * factor));
    const grown = scale / this.view.scale;
    this.view = { scale, x: x - (x - this.view.x) * grown, y: y - (y - this.view.y) * grown };
    this.#drawSoon();
  }

  #drawSoon() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const near = this.focus ? this.around(this.focus) : new Set(this.nodes);
    const labels = this.#labels(near);
    for (const { from, to, line } of this.edges) {
      const [a, b] = [this.onScreen(from), this.onScreen(to)];
      set(line, { x1: a.x, y1: a.y, x2: b.x, y2: b.y });
      line.classList.toggle("faded", Boolean(this.focus) && from !== this.focus && to !== this.focus);
    }
    for (const node of this.nodes) {
      const { x, y } = this.onScreen(node), box = labels.get(node);
      set(node.shape, { transform: `translate(${x} ${y})`, "aria-pressed": node === this.focus });
      node.shape.classList.toggle("faded", !near.has(node));
      node.text.classList.toggle("off", !box);
      if (box) set(node.text, { transform: `translate(${(box.left + box.right) / 2} ${box.top})` });
    }
  }

  #labels(near) {
    const map = this.map.getBoundingClientRect();
    const weight = (node) =>
      (node === this.focus) * 1e9 + (node.kind === "claim") * (node.tone === "killed" ? 2e6 : 1e6) + node.degree;
    const wanted = [...near]
      .sort((a, b) => weight(b) - weight(a))
      .map((node) => ({
        node,
        ...this.onScreen(node),
        radius: node.radius,
        width: node.width,
        height: node.lines.length * LINE_HEIGHT,
      }));
    const controls = ["panel", "tools"].map((id) => {
      const { left, right, top, bottom } = byId(id).getBoundingClientRect();
      return { left: left - map.left, right: right - map.left, top: top - map.top, bottom: bottom - map.top };
    });
    // A label may lie over a small node, or a crowded screen would have none.
    const large = wanted
      .slice(0, 25)
      .map(({ node, x, y, radius: r }) => ({ node, left: x - r, right: x + r, top: y - r, bottom: y + r }));
    return placeLabels(wanted, this.bounds, [...controls, ...large]);
  }
}
