// The pointer on the tracks: zoom, pan, cursor, selection, threshold and tooltips.
import { $, api, el, facts, latest, tooltip } from "/web/helpers.js";
import { laneAt } from "./lanes.js";
import { MARGIN, thresholdY } from "./paint.js";
import { axis, change, clamp, countsItems, look, on, set, state, tell, timeText } from "./state.js";

const ruler = $("#ruler canvas");
const perPixel = () => (state.view[1] - state.view[0]) / ruler.clientWidth;
const timeAt = ({ clientX }) =>
  clamp(state.view[0] + (clientX - ruler.getBoundingClientRect().left) * perPixel(), 0, axis.extent);
const blockAt = (key, time) => api(`/api/rows/${key}/block?at=${time}&tolerance=${2 * perPixel()}`);

function isOnThreshold(lane, { clientY }) {
  if (!lane?.area) return false;
  const { top, height } = lane.canvas.getBoundingClientRect();
  return Math.abs(clientY - top - thresholdY(lane.row, height)) <= 7;
}

const sendThreshold = latest((key, threshold) => change(key, { threshold }));

function dragThreshold(lane, { clientY }) {
  const { bottom, height } = lane.canvas.getBoundingClientRect();
  const [low, high] = lane.row.range;
  const share = clamp((bottom - MARGIN - clientY) / (height - 2 * MARGIN), 0, 1);
  sendThreshold(lane.row.key, Number((low + share * (high - low)).toPrecision(high - low > 1 ? 3 : 2)));
}

async function click(lane, event) {
  let time = timeAt(event);
  const block = lane && (countsItems || state.sensors) && (await blockAt(lane.row.key, time));
  // The item that opens is the one that the tooltip names, which may be a pixel or two away.
  if (countsItems && block) time = clamp(time, block.start + 0.5, block.end - 0.5);
  set("cursor", { time, tolerance: 4 * perPixel(), key: lane?.row.key });
  tell("clicked", time);
  set("selection", state.sensors && block ? [block.start, block.end] : null);
}

let pressed = false;

function press(event) {
  const canvas = event.target;
  if (canvas.tagName !== "CANVAS" || event.button !== 0) return;
  const lane = laneAt(canvas);
  const [from, [start, end], scrolled] = [timeAt(event), state.view, $("#lanes").scrollTop];
  const select = (move) => set("selection", [from, timeAt(move)].sort((a, b) => a - b));
  const pan = (move) => {
    const shift = (event.clientX - move.clientX) * perPixel();
    look(start + shift, end + shift);
    $("#lanes").scrollTop = scrolled + event.clientY - move.clientY;
  };
  const drag = event.shiftKey ? select : isOnThreshold(lane, event) ? (move) => dragThreshold(lane, move) : pan;
  let moved = false;
  pressed = true;
  hover(null);
  canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (move) => {
    moved ||= Math.hypot(move.clientX - event.clientX, move.clientY - event.clientY) > 3;
    if (moved) drag(move);
  };
  canvas.onlostpointercapture = () => {
    canvas.onpointermove = null;
    pressed = false;
    if (!moved) click(lane, event);
    else if (drag === select) tell("selected");
  };
}

const hover = latest(async (event) => {
  const lane = event?.target.tagName === "CANVAS" && !pressed && laneAt(event.target);
  if (lane) lane.canvas.style.cursor = isOnThreshold(lane, event) ? "ns-resize" : "";
  const block = lane && (await blockAt(lane.row.key, timeAt(event)));
  if (block) tooltip(event, el("b", {}, lane.row.id), facts(block.facts));
  else tooltip();
});

function wheel(event) {
  if (event.target.tagName !== "CANVAS") return;
  event.preventDefault();
  hover(null);
  const [start, end] = state.view;
  const unit = event.deltaMode ? 30 : 1; // some mice count lines, not pixels
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    const shift = (event.deltaX || event.deltaY) * unit * perPixel();
    return look(start + shift, end + shift);
  }
  const [pivot, factor] = [timeAt(event), Math.exp(clamp(event.deltaY * unit, -500, 500) * 0.002)];
  look(pivot + (start - pivot) * factor, pivot + (end - pivot) * factor);
}

function placeMarks() {
  const { cursor, selection } = state;
  const x = (time) => clamp((time - state.view[0]) / perPixel(), -9, innerWidth);
  $("#cursor").hidden = $("#order").disabled = !cursor;
  $("#selection").hidden = !selection;
  if (cursor) {
    $("#cursor").style.left = `${x(cursor.time)}px`;
    $("#readout").textContent = `Cursor: ${timeText(cursor.time)}`;
  }
  if (selection) {
    const [left, right] = selection.map(x);
    Object.assign($("#selection").style, { left: `${left}px`, width: `${right - left}px` });
  }
}

const main = $("main");
main.addEventListener("pointerdown", press);
main.addEventListener("pointermove", hover);
main.addEventListener("pointerleave", () => hover(null));
main.addEventListener("wheel", wheel, { passive: false });
addEventListener("resize", placeMarks);
for (const name of ["view", "cursor", "selection"]) on(name, placeMarks);
on("selected", () => state.sensors || look(...state.selection));
