// Draws a nervous system as SVG, with as many boxes in a row as the width allows.

const LINKS = {
  excitation: ["#2b9d5b", "solid"], inhibition: ["#d8432e", "dotted"], veto: ["#7a3fc0", "dashed"],
  "table address": ["#667788", "solid"], "to a motor": ["#222222", "solid"],
};
const DASHES = { solid: "none", dotted: "2 3", dashed: "6 3" };
const SYMBOLS = { sensor: "M-5-5h10v10h-10z", neuron: "M-6 0a6 6 0 0 0 12 0a6 6 0 0 0-12 0", motor: "M0-7l7 7l-7 7l-7-7z" };
const LETTER = 6.4, GAP = 8, NARROWEST_BOX = 330; // pixels

function svg(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function placeBoxes({ boxes, nodes }, width) {
  const across = between(1, Math.floor(width / NARROWEST_BOX), boxes.length), w = (width + GAP) / across - GAP;
  const row = nodes.some((node) => node.notes) ? 46 : 32, placed = [];
  for (let first = 0, y = 0; first < boxes.length; first += across) {
    const own = boxes.slice(first, first + across), h = 40 + row * Math.max(2, ...own.map((box) => box.rows));
    placed.push(...own.map((box, at) => ({ ...box, x: at * (w + GAP), y, w, h })));
    y += h + GAP;
  }
  return placed;
}

// Sensors are down a box's left side and motors down its right, each with its label beside it.
function placeNodes(nodes, boxes) {
  const [left, right] = ["sensor", "motor"].map((role) => {
    const longest = Math.max(0, ...nodes.filter((node) => node.role === role).map((node) => node.label.length));
    return Math.min(longest * LETTER + 18, boxes[0].w * 0.33);
  });
  return nodes.map((node) => {
    const { x, y, w, h } = boxes[node.box], [across, down] = node.at;
    const [offset, room] = {
      sensor: [left, left - 12], motor: [w - right, right - 12], neuron: [left + 12 + across * (w - left - right - 24), w / 6],
    }[node.role];
    return { ...node, x: x + offset, y: y + 22 + down * (h - 44), letters: Math.floor(room / LETTER) };
  });
}

// Each bends to its left, so that opposite links part. One to its own source is a loop.
function arc(from, to) {
  if (from === to) return `M${from.x - 3} ${from.y - 5}c-14 -22 20 -22 7 -1`;
  const [dx, dy] = [to.x - from.x, to.y - from.y], length = Math.hypot(dx, dy) || 1;
  const bend = Math.min(length / 7, 30) / length, short = 8 / length;
  const middle = `${from.x + dx / 2 + dy * bend} ${from.y + dy / 2 - dx * bend}`;
  return `M${from.x} ${from.y}Q${middle} ${to.x - dx * short} ${to.y - dy * short}`;
}

function drawGraph(holder, graph) {
  const width = holder.clientWidth, boxes = placeBoxes(graph, width), nodes = placeNodes(graph.nodes, boxes);
  const key = Object.assign(document.createElement("div"), { className: "key" });
  holder.replaceChildren(key);
  const picture = svg(holder, "svg", { width, height: boxes.at(-1).y + boxes.at(-1).h, role: "img", "aria-label": "The network" });
  const effects = Object.keys(LINKS).filter((effect) => graph.links.some((link) => link[2] === effect));
  effects.forEach((effect, at) => {
    const [colour, dash] = LINKS[effect], entry = key.appendChild(document.createElement("span"));
    entry.textContent = effect;
    entry.style.setProperty("--line", `2px ${dash} ${colour}`);
    const head = { id: `head${at}`, orient: "auto", markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 6, refX: 6, refY: 3 };
    svg(svg(picture, "marker", head), "path", { d: "M0 0l7 3l-7 3z", fill: colour });
  });
  for (const { x, y, w, h, title, colour } of boxes) {
    const paint = colour ? { fill: colour, "fill-opacity": 0.1, stroke: colour, "stroke-width": 2 } : { fill: "#f4f5f2" };
    svg(picture, "rect", { x: x + 1, y: y + 1, width: w - 2, height: h - 2, rx: 8, "data-part": title, ...paint });
    svg(picture, "text", { x: x + 8, y: y + 16, "font-weight": 600 }, title);
  }
  const opacity = graph.links.length > 150 ? 0.35 : 0.7;
  for (const [from, to, effect, strong] of graph.links) {
    const [stroke, dash] = LINKS[effect];
    svg(picture, "path", {
      d: arc(nodes[from], nodes[to]), fill: "none", stroke, "stroke-opacity": opacity, "stroke-width": strong ? 1.8 : 0.8,
      "stroke-dasharray": DASHES[dash], "marker-end": `url(#head${effects.indexOf(effect)})`,
    });
  }
  for (const { x, y, role, name, label, notes, colour, letters } of nodes) {
    const group = svg(picture, "g", { transform: `translate(${x} ${y})`, "data-name": name });
    svg(group, "title", {}, name);
    svg(group, "path", { d: SYMBOLS[role], fill: colour ?? "#ffffff", stroke: "#1d2329" });
    const [dx, dy, anchor] = { sensor: [-9, 4, "end"], neuron: [0, 18, "middle"], motor: [10, 4, "start"] }[role];
    svg(group, "text", { x: dx, y: dy, "text-anchor": anchor }, shortened(label, letters));
    if (notes) svg(group, "text", { y: dy + 12, "text-anchor": anchor, "font-size": 10 }, notes);
  }
}
