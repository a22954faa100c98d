// Windows that leave the tracks usable. Floating ones can be dragged and resized.
import { $, el } from "/web/helpers.js";
import { clamp } from "./state.js";

let top = 10;
const raise = (node) => (node.style.zIndex = ++top);

/** Gives its parts, and `{body, open(title), isOpen}` for its user. */
function framed(name, onClose) {
  const [title, body] = [el("h2", { class: "clip" }), el("div")];
  const close = () => {
    node.hidden = true;
    onClose();
  };
  const bar = el("header", { class: "bar" }, title, el("button", { "aria-label": "Close", onclick: close }, "×"));
  const node = el("section", { id: `${name}-window`, class: "window panel", role: "dialog", hidden: true }, bar, body);
  const handle = {
    body,
    open(text) {
      title.textContent = text;
      node.setAttribute("aria-label", text);
      if (node.hidden && !node.classList.contains("docked")) raise(node);
      node.hidden = false;
    },
    get isOpen() {
      return !node.hidden;
    },
  };
  return { node, bar, handle };
}

/** A window beneath the tracks, which takes its room from them and so never covers one. */
export function dockedWindow(name) {
  const { node, handle } = framed(name, () => {});
  node.classList.add("docked");
  $("main").append(node);
  return handle;
}

/** `place` holds its first CSS position and width. */
export function createWindow(name, place, onClose = () => {}) {
  const { node, bar, handle } = framed(name, onClose);
  [node.onpointerdown, bar.onpointerdown] = [pin, drag];
  Object.assign(node.style, place);
  document.body.append(node);

  const moveTo = (x, y) => Object.assign(node.style, {
    left: `${clamp(x, 60 - node.offsetWidth, innerWidth - 60)}px`,
    top: `${clamp(y, 0, innerHeight - 40)}px`,
    right: "auto",
    bottom: "auto",
  });

  // Held by its top left corner, it grows towards the pointer when resized.
  function pin(event) {
    raise(node);
    if (event.target === node) moveTo(node.offsetLeft, node.offsetTop);
  }

  function drag(event) {
    if (event.target.tagName === "BUTTON") return;
    const [x, y] = [node.offsetLeft - event.clientX, node.offsetTop - event.clientY];
    bar.setPointerCapture(event.pointerId);
    bar.onpointermove = (move) => moveTo(x + move.clientX, y + move.clientY);
    bar.onlostpointercapture = () => (bar.onpointermove = null);
  }

  return handle;
}
