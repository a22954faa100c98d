// The command line, with completion and history. The server parses and runs everything.
import { $, api, el, latest } from "/web/helpers.js";
import { highlight } from "./lanes.js";
import { clamp, set, state, tell } from "./state.js";

const [input, list, answer] = [$("#command"), $("#suggestions"), $("#answer")];
const history = [];
// `picked` says that the arrow keys chose the suggestion, so that Enter takes it.
let [suggestions, chosen, picked, recalled] = [[], 0, false, 0];

export async function run(text) {
  try {
    const { rows, message, key, curve, help } = await api("/api/command", { text, cursor: state.cursor });
    set("rows", rows);
    highlight(key);
    if (/^\s*order\b/i.test(text)) $("#lanes").scrollTop = 0;
    if (curve) tell("curve", curve);
    if (help) tell("help");
    answer.textContent = message;
    answer.className = "";
    return true;
  } catch (error) {
    answer.textContent = error.message;
    answer.className = "failed";
    return false;
  }
}

function offer(offered, index = 0, byKey = false) {
  [suggestions, chosen, picked] = [offered, index, byKey];
  list.hidden = !offered.length;
  list.replaceChildren(...offered.map(({ word, hint }, at) =>
    el("li", { role: "option", "aria-selected": String(at === index), onpointerdown: (event) => accept(event, at) },
      el("code", {}, word), el("span", { class: "muted" }, hint))));
  if (offered.length) highlight(offered[index].key);
}

let wanted = false;
const fetchSuggestions = latest(async () => {
  const text = input.value;
  if (!wanted) return;
  const offered = text.trim() ? await api(`/api/complete?text=${encodeURIComponent(text)}`) : [];
  if (wanted && text === input.value && !picked) offer(offered);
});

function suggest() {
  [wanted, picked] = [true, false];
  return fetchSuggestions();
}

function dismiss() {
  wanted = false;
  offer([]);
}

async function accept(event, index) {
  event.preventDefault();
  if (index === undefined && !picked) await suggest(); // the list may lag behind the typing
  const suggestion = suggestions[index ?? chosen];
  if (!suggestion) return;
  input.value = suggestion.text + (suggestion.hint === "attribute" ? "" : " ");
  suggest();
}

async function submit() {
  const text = input.value.trim();
  dismiss();
  if (!text) return;
  recalled = history.push(text);
  input.value = "";
  if (!(await run(text))) input.value ||= text;
}

function step(event, by) {
  event.preventDefault();
  if (suggestions.length) return offer(suggestions, (chosen + by + suggestions.length) % suggestions.length, true);
  if (by > 0 && recalled === history.length) return; // nothing is newer than what is being typed
  recalled = clamp(recalled + by, 0, history.length);
  input.value = history[recalled] ?? "";
}

input.addEventListener("input", suggest);
input.addEventListener("blur", dismiss);
input.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && picked) accept(event);
  else if (event.key === "Enter") submit();
  if (event.key === "Escape") dismiss();
  if (event.key === "Tab" && !event.shiftKey && input.value.trim()) accept(event);
  if (event.key === "ArrowUp") step(event, -1);
  if (event.key === "ArrowDown") step(event, 1);
});
