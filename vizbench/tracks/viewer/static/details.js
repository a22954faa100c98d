// Windows that tell about a track's model, or show a test item's pictures.
import { api, el, facts, format, latest } from "/web/helpers.js";
import { revealLane } from "./lanes.js";
import { axis, on, rowOf, state } from "./state.js";
import { createWindow, dockedWindow } from "./windows.js";

const details = createWindow("details", { left: "480px", top: "60px", width: "560px" });
const isGroup = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const rounded = (value) => (typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value);
const text = (value) => (typeof value === "string" ? value : JSON.stringify(rounded(value)));
const table = (entries) => facts(Object.fromEntries(entries.map(([name, value]) => [name, text(value)])));

function history({ name, details: { classifier } }, key) {
  const versions = state.rows.filter((row) => row.details.commit && row.details.classifier === classifier && row.name === name);
  if (versions.length < 2) return [];
  const parameters = [...new Set(versions.flatMap((row) => Object.keys(row.details.parameters ?? {})))];
  const line = (tag, cells, attributes) => el("tr", attributes, cells.map((cell) => el(tag, {}, cell)));
  const cells = ({ version, commit, author, parameters: values }) =>
    [version, String(commit).slice(0, 8), author, ...parameters.map((parameter) => text(values?.[parameter] ?? "–"))];
  return [el("h3", {}, "Versions"), el("table", {},
    line("th", ["version", "commit", "author", ...parameters], {}),
    versions.map((row) => line("td", cells(row.details), { class: row.key === key && "chosen" })))];
}

on("details", async (key) => {
  const row = rowOf(key);
  const { kind, name, threshold, details: { color, hidden, ...origin } } = row;
  const entries = Object.entries({ kind, name, ...(await api(`/api/rows/${key}`)), threshold, ...origin });
  details.open(row.id);
  details.body.replaceChildren(
    table(entries.filter(([, value]) => value !== null && !isGroup(value))),
    ...entries.filter(([, value]) => isGroup(value)).flatMap(([title, group]) => [el("h3", {}, title), table(Object.entries(group))]),
    ...history(row, key));
});

const item = dockedWindow("item");
const MOST_NAMED = 3;

/** Who gave each answer, the commonest answer first. */
function answerTable(answers) {
  const groups = [...Map.groupBy(Object.keys(answers), (id) => answers[id] ?? "none")].sort((a, b) => b[1].length - a[1].length);
  return el("table", {}, el("tr", {}, el("th", {}, "answer"), el("th", {}, "given by")), groups.map(([answer, ids]) =>
    el("tr", { title: ids.join(", ") }, el("td", {}, format(answer)),
      el("td", {}, ids.length > MOST_NAMED ? `${ids.length} runs` : ids.join(", ")))));
}

const showItem = latest(async (time) => {
  const number = Math.min(Math.floor(time), axis.extent - 1);
  const described = await api(`/api/items/${number}`);
  item.open(`Item ${number}`);
  item.body.replaceChildren(
    el("p", {}, Object.entries(described.facts).map(([name, value]) => `${name} ${format(value)}`).join(" · ")),
    el("div", { class: "pictures" }, described.pictures.map(({ technique, run, answers }) =>
      el("figure", {}, el("img", { src: `/api/items/${number}/pictures/${run}`, alt: technique }),
        el("figcaption", {}, el("b", {}, technique), answerTable(answers))))));
  revealLane(state.cursor.key);
});
if (state.pictures) on("clicked", showItem);
