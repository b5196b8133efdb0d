// Where the graph's nodes and labels go. No DOM here.

const SPRING = 62;
const REPULSION = 150;
const GRAVITY = 0.045;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

// Nodes with no place yet start on a spiral, so the same graph always gets the same picture.
export function seed(nodes, around) {
  nodes
    .filter((node) => node.x === undefined)
    .forEach((node, at) => {
      const radius = 22 * Math.sqrt(at + 1);
      node.x = around.x + radius * Math.cos(at * GOLDEN_ANGLE);
      node.y = around.y + radius * Math.sin(at * GOLDEN_ANGLE);
    });
}

// Springs along the edges, repulsion between all, and a pull to the middle in the screen's shape.
export function settle(nodes, edges, { heat, aspect }) {
  for (const node of nodes) Object.assign(node, { vx: 0, vy: 0, ties: 0 });
  for (const { from, to } of edges) from.ties++, to.ties++;
  for (; heat > 0.01; heat *= 0.975) {
    for (const { from, to } of edges) pull(from, to, heat);
    for (let a = 0; a < nodes.length; a++) {
      for (let b = a + 1; b < nodes.length; b++) push(nodes[a], nodes[b], heat);
    }
    for (const node of nodes) {
      const gravity = GRAVITY * heat * (node.ties ? 1 : 1.5);
      node.x += node.vx = 0.6 * (node.vx - (node.x * gravity) / aspect);
      node.y += node.vy = 0.6 * (node.vy - node.y * gravity * aspect);
    }
  }
}

function pull(from, to, heat) {
  const dx = to.x - from.x, dy = to.y - from.y;
  const length = Math.hypot(dx, dy) || 1;
  const force = (heat * (length - SPRING)) / length / Math.min(from.ties, to.ties);
  const share = from.ties / (from.ties + to.ties); // The better connected end moves less.
  to.vx -= dx * force * share;
  to.vy -= dy * force * share;
  from.vx += dx * force * (1 - share);
  from.vy += dy * force * (1 - share);
}

function push(one, other, heat) {
  const dx = other.x - one.x || 0.1, dy = other.y - one.y;
  const force = (heat * REPULSION) / Math.max(100, dx * dx + dy * dy);
  one.vx -= dx * force;
  one.vy -= dy * force;
  other.vx += dx * force;
  other.vy += dy * force;
}

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// Labels keep their size at every zoom, so each goes on the first free side of its node, or is left
// off. `wanted` is in order of importance; `taken` holds boxes that no label may cover.
export function placeLabels(wanted, bounds, taken) {
  const placed = new Map();
  for (const { node, x, y, radius, width, height } of wanted) {
    const gap = radius + 4;
    const corners = [
      [x - width / 2, y + gap - 2],
      [x - width / 2, y - gap - height + 2],
      [x + gap, y - height / 2],
      [x - gap - width, y - height / 2],
    ];
    const box = corners
      .map(([left, top]) => ({ left, top, right: left + width, bottom: top + height }))
      .find((one) => isInside(one, bounds) && !taken.some((o) => o.node !== node && overlap(one, o)));
    if (box) {
      taken.push({ ...box, left: box.left - 4, right: box.right + 4 });
      placed.set(node, box);
    }
  }
  return placed;
}

const isInside = (box, bounds) =>
  box.left >= bounds.left && box.right <= bounds.right && box.top >= bounds.top && box.bottom <= bounds.bottom;
