// The stack of tracks: their heads, their order, and fetching what is on screen.
import { $, api, el, format, latest } from "/web/helpers.js";
import { paintLane, paintRuler } from "./paint.js";
import { change, colorOf, on, state, tell } from "./state.js";

const KEPT_END = 14;
const lanes = new Map();
const box = $("#lanes");
const ruler = $("#ruler canvas");
export const laneAt = (node) => lanes.get(Number(node.closest(".lane")?.dataset.key));

/** Whether these values differ from the last ones for `job`. Work is redone only if they do. */
function isNew(lane, job, ...values) {
  const last = lane.done[job];
  lane.done[job] = values;
  return !last || values.some((value, at) => value !== last[at]);
}

function createLane(key) {
  const lane = { canvas: el("canvas", { width: 1, height: 1 }), area: false, tall: false, done: {} };
  const toggle = (name, text, title) => el("button", { title, "aria-pressed": "false", onclick({ target }) {
    lane[name] = lane.node.classList.toggle(name);
    target.setAttribute("aria-pressed", lane[name]);
    refresh();
  } }, text);
  lane.parts = {
    position: el("span", { class: "position muted" }),
    id: el("b"),
    about: el("span", { class: "about clip muted" }),
    area: toggle("area", "area", "Show scores as an area, with a threshold to drag"),
    color: el("input", { type: "color", title: "Colour", onchange: ({ target }) => change(key, { color: target.value }) }),
  };
  const tools = el("span", { class: "tools" },
    lane.parts.area,
    toggle("tall", "tall", "Make the track taller"),
    state.videos.length > 0 && el("button", { title: "Play all events", onclick: () => tell("play", key) }, "play"),
    el("button", { title: "Model and commit details", onclick: () => tell("details", key) }, "info"),
    lane.parts.color);
  const { position, id, about } = lane.parts;
  lane.node = el("div", { class: "lane", "data-key": key },
    el("div", { class: "head", onpointerdown: (event) => reorder(event, key) }, position, id, about, tools),
    lane.canvas);
  return lane;
}

function reorder(event, key) {
  if (event.button !== 0 || event.target.closest(".tools")) return;
  const head = event.currentTarget;
  let before;
  const unmark = () => lanes.forEach(({ node }) => node.classList.remove("drop-above", "drop-below"));
  head.setPointerCapture(event.pointerId);
  head.onpointermove = ({ clientY }) => {
    if (before === undefined && Math.abs(clientY - event.clientY) < 5) return;
    const { top, bottom } = box.getBoundingClientRect();
    box.scrollTop += clientY < top ? -20 : clientY > bottom ? 20 : 0;
    const next = [...box.children].find((node) => node.getBoundingClientRect().top + node.offsetHeight / 2 > clientY);
    unmark();
    (next ?? box.lastChild).classList.add(next ? "drop-above" : "drop-below");
    before = next ? Number(next.dataset.key) : null;
  };
  head.onlostpointercapture = () => {
    head.onpointermove = null;
    unmark();
    if (before !== undefined) change(key, { before });
  };
}

function about({ kind, name, value, threshold, ownThreshold, frozen }) {
  const [origin, cut] = [`${frozen ? "frozen: " : ""}${name}`, `score ≥ ${format(threshold)}`];
  if (kind === "metric") return `${format(value)} = ${origin}`;
  if (kind === "derived") return ownThreshold ? `${cut} of ${origin}` : origin.replace(/: $/, "");
  return threshold === null ? kind : cut;
}

/** Like replaceChildren, but what stays in place keeps its layout, its focus and any drag on it. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const node of [...parent.children]) if (!wanted.has(node)) node.remove();
  nodes.forEach((node, at) => parent.children[at] === node || parent.insertBefore(node, parent.children[at] ?? null));
}

function stack() {
  const shown = state.rows.filter((row) => row.visible);
  const nodes = shown.map((row, index) => {
    if (!lanes.has(row.key)) lanes.set(row.key, createLane(row.key));
    const lane = Object.assign(lanes.get(row.key), { row });
    const { parts } = lane;
    if (isNew(lane, "position", index)) parts.position.textContent = index + 1;
    if (isNew(lane, "head", row.id, about(row), colorOf(row))) {
      // A long id is cut in its middle, since ids often differ only at the end.
      parts.id.replaceChildren(el("span", { class: "clip" }, row.id.slice(0, -KEPT_END)), row.id.slice(-KEPT_END));
      parts.id.title = row.id;
      parts.about.textContent = parts.about.title = about(row);
      parts.area.hidden = row.threshold === null;
      parts.color.value = colorOf(row);
    }
    return lane.node;
  });
  arrange(box, nodes);
  refresh();
}

function onScreen() {
  const [top, bottom] = [box.scrollTop + box.offsetTop - 50, box.scrollTop + box.offsetTop + box.clientHeight + 50];
  return [...box.children].filter((node) => node.offsetTop + node.offsetHeight > top && node.offsetTop < bottom).map(laneAt);
}

function paint() {
  const width = ruler.clientWidth;
  if (!width) return;
  const sized = onScreen().map((lane) => [lane, lane.canvas.clientHeight]);
  paintRuler(ruler, width, ruler.clientHeight);
  for (const [lane, height] of sized) {
    const looks = [state.view, width, height, devicePixelRatio, lane.strips, lane.area, colorOf(lane.row)];
    if (isNew(lane, "paint", ...looks)) paintLane(lane, width, height);
  }
}

let frame = 0;
function paintSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(paint);
}

function decoded(text) {
  if (!text) return null;
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

let asked = 0;
const fetchStrips = latest(async (request) => {
  const { view } = state;
  const width = Math.max(1, Math.min(ruler.clientWidth, 8192));
  const keys = onScreen().filter((lane) => isNew(lane, "fetch", view, width, lane.row.revision)).map((lane) => lane.row.key);
  const answer = keys.length ? await api("/api/view", { start: view[0], end: view[1], width, keys }) : {};
  for (const [key, { cover, fill, score, captions }] of Object.entries(answer)) {
    lanes.get(Number(key)).strips = { view, captions, cover: decoded(cover), fill: decoded(fill), score: decoded(score) };
  }
  cancelAnimationFrame(frame);
  paint();
  if (request === asked) box.setAttribute("aria-busy", "false");
});

function refresh() {
  box.setAttribute("aria-busy", "true");
  fetchStrips(++asked);
}

export const revealLane = (key) => lanes.get(key)?.node.scrollIntoView({ block: "nearest" });

/** Light up one track, or none. */
export function highlight(key) {
  lanes.forEach(({ node }, other) => node.classList.toggle("lit", other === key));
  revealLane(key);
}

on("rows", stack);
on("view", () => {
  paintSoon();
  refresh();
});
box.addEventListener("scroll", refresh);
new ResizeObserver(refresh).observe(box);
