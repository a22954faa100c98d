// The page's frame: sidebar and top bar. Each imported module wires up one part of the viewer.
import { $, el, facts } from "/web/helpers.js";
import { run } from "./command.js";
import "./details.js";
import { arrange } from "./lanes.js";
import "./performance.js";
import "./pointer.js";
import "./sensors.js";
import { axis, change, countsItems, look, on, set, state, tell } from "./state.js";
import "./video.js";
import { createWindow } from "./windows.js";

const MAX_LISTED = 500;
const GESTURES = {
  "Wheel": "zooms over a track, and scrolls over the names",
  "Drag": "pans; on a name, reorders; on the red line, moves the threshold",
  "Click": "sets the cursor",
  "Shift-drag": state.sensors ? "selects, and shows the raw data" : "zooms to a selection",
  "Tracks": "an id, a class, a position such as 2, or a pattern such as %walk",
  "Operators": "A | B, A & B, A - B, A ^ B, A ~ B (unmatched), !A, and brackets",
};

/** Names often differ only near their end, so they wrap, if possible where their parts meet. */
const breakable = (name) => name.split(/(?=[@._/])/).flatMap((part) => [el("wbr"), part]);

const entries = new Map();

function entryOf({ key, id, visible }) {
  if (!entries.has(key)) {
    const box = el("input", { type: "checkbox", onchange: () => change(key, { visible: box.checked }) });
    entries.set(key, el("label", {}, box, el("span")));
  }
  const entry = entries.get(key);
  entry.firstChild.checked = visible;
  if (entry.title !== id) entry.lastChild.replaceChildren(...breakable(id));
  entry.title = id;
  return entry;
}
on("rows", (rows) => arrange($("#track-list"), rows.map(entryOf)));

function listPlaces(title, places) {
  const visit = (start, end) => {
    look(start - (end - start) / 20, end + (end - start) / 20);
    set("selection", state.sensors ? [start, end] : null);
  };
  $("#steps-title").textContent = title + (places.length >= MAX_LISTED ? ` (first ${MAX_LISTED})` : "");
  $("#steps").replaceChildren(...places.slice(0, MAX_LISTED).map(([start, end, name]) =>
    el("button", { onclick: () => visit(start, end) }, breakable(name))));
}

if (state.steps.length) listPlaces(countsItems ? "Values" : "Protocol", state.steps);
else if (axis.names.length > 1) {
  const spans = axis.names.map((name, at) => [axis.offsets[at], axis.offsets[at] + axis.lengths[at], name]);
  listPlaces("Recordings", spans.filter(([start, end]) => end > start));
}

const help = createWindow("help", { right: "20px", top: "60px", width: "520px" });
help.body.append(facts(GESTURES), el("h3", {}, "Commands"), ...state.usage.map((usage) => el("div", {}, el("code", {}, usage))));

$("#axis-title").textContent = countsItems ? `Test items of ${axis.names[0]}` : "";
$("#help").onclick = () => tell("help");
on("help", () => help.open("Help"));
$("#order").onclick = () => run("order");
$("#fit").onclick = () => {
  set("selection", null);
  look(0, axis.extent);
};
$("#save").onclick = async () => {
  const response = await fetch("/api/bundle");
  if (!response.ok) throw new Error((await response.json()).error);
  el("a", { href: URL.createObjectURL(await response.blob()), download: "tracks.json.gz" }).click();
};
tell("rows", state.rows);
