// Holds the selection, asks the server what it looks like, and shows that.
import { $, api, el, latest, notice } from "/web/helpers.js";
import { glyph } from "./colours.js";
import { showFit, showMember, showPrediction, spotName } from "./details.js";
import { LineupPanel } from "./lineup.js";
import { memberNamed } from "./names.js";
import { Panel, parts } from "./panel.js";

const overview = await api("/api/maps");
const { maps, outcomes } = overview;
const memberIndices = new Map(maps.member.names.map((name, index) => [name, index]));
maps.member.glyphs = maps.member.stimuli ? maps.member.names.map(glyph) : null;
const NOTHING = { member: null, set: null, opponent: null, condition: null, lineup: null };
let selection = NOTHING;
let last = null;
const FIELDS = ["want", "size", "available"];

const panels = overview.panels.map((panel) => new Panel(panel, maps[panel.map], {
  select: (spot, toggles) => select(panel.name, toggles && spot === selection[panel.name] ? null : spot),
  recolour: () => change({}),
}));

const select = (name, spot) => change({ [name]: spot, ...(name === "set" && { lineup: null }) });

const lineupPanel = new LineupPanel(overview, (place, member) => {
  // Of the newest line-up, which the server may not have answered for yet.
  const lineup = selection.lineup ?? last.view.lineup;
  // Someone who is in already changes seats.
  const seated = (other, n) => (n === place ? member : other.member === member ? lineup[place].member : other.member);
  change({ lineup: lineup.map((other, n) => ({ ...other, member: seated(other, n) })) });
});

function change(changes) {
  if ("lineup" in changes) $("#missed").hidden = true;
  selection = { ...selection, ...changes };
  return refresh();
}

const refresh = latest(async () => {
  const layers = Object.fromEntries(panels.map((panel) => [panel.name, panel.menu.value]));
  const [sent, asked] = [selection, { ...selection, layers, outcome: $("#outcome").selectedIndex }];
  try {
    const view = await api("/api/view", asked);
    // A view that is already out of date would put old names back in the line-up.
    if (selection === sent) show(asked, view);
  } catch (error) {
    // One bad selection must not spoil the clicks that follow.
    selection = last?.asked ?? NOTHING;
    if (last) show(last.asked, last.view);
    else if (sent !== NOTHING) refresh();
    notice(error.message);
  }
});

/** The address holds all that was chosen, so that a reload or a bookmark brings it back. */
function remember() {
  const fields = Object.fromEntries(FIELDS.map((id) => [id, $(`#${id}`).value]));
  history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify({ ...last?.asked, fields }))}`);
}

async function recall() {
  const { layers, outcome, fields, ...spots } = JSON.parse(decodeURIComponent(location.hash.slice(1)) || "{}");
  for (const { name, menu } of panels) {
    if ([...menu.options].some((option) => option.value === layers?.[name])) menu.value = layers[name];
  }
  if (outcome in outcomes) $("#outcome").selectedIndex = outcome;
  for (const id of FIELDS) $(`#${id}`).value = fields?.[id] ?? "";
  selection = { ...NOTHING, ...spots };
}

/** "A against the average opponent under rain", leaving out the input that a map spans. */
function subject(asked, without) {
  const joins = { set: "", opponent: "against ", condition: "under " };
  const name = (input) => (input === without ? `each ${input}`
    : input === "set" && asked.lineup ? "this line-up"
    : asked[input] ? spotName(asked[input]) : `the average ${input}`);
  return panels.slice(1).map(({ name: input }) => joins[input] + name(input)).join(" ");
}

function caption(panel, asked, { dots }) {
  const [sort, name] = parts(asked.layers[panel]);
  const outcome = outcomes[asked.outcome];
  const set = asked.lineup ? "this line-up" : asked.set ? spotName(asked.set) : "the average set";
  const named = Object.fromEntries(Object.entries(asked).filter(([input, spot]) =>
    typeof spot === "string" && !(input === "set" && asked.lineup)));
  const ofSets = panel === "set" || panel === "opponent";
  return {
    density: `Member density of ${set}`,
    role: `Density of the role ${name} in ${set}`,
    outcome: panel === "member" ? `Mean ${outcome} of the sets that use each kind of member`
      : `Predicted ${outcome} of ${subject(asked, panel)}. The ground is an average${dots ? "; dots show their own" : ""}.`,
    predicted: `Predicted ${outcome} of ${subject(asked, panel)}`,
    observed: `Mean observed ${outcome} of ${subject(named, panel).replaceAll("the average", "any")}. Grey has none.`,
    uncertainty: `Standard deviation of the mean ${outcome} of ${subject(asked, panel)}`,
    use: asked.member ? `Use of members like ${spotName(asked.member)}, against the average` : "Select a member.",
    feature: ofSets ? `Mean ${name} of the members` : name,
    extra: name,
  }[sort];
}

function marks({ name, items }, asked, view) {
  const spot = asked[name];
  const at = typeof spot === "string" ? items.positions[items.names.indexOf(spot)] : spot;
  const rings = {
    member: view.lineup?.map((seat) => memberIndices.get(seat.member)),
    set: view.member?.users.map(([set]) => set),
  }[name];
  return { rings, chosen: view.points[name] ?? at, from: name === "set" && asked.lineup && at };
}

function show(asked, view) {
  last = { asked, view };
  for (const panel of panels) {
    const { name } = panel;
    panel.show({
      layer: asked.layers[name], surface: view.surfaces[name], side: overview.side, spot: asked[name],
      caption: caption(name, asked, view.surfaces[name]), marks: marks(panel, asked, view),
    });
  }
  showFit(overview.fits[asked.outcome]);
  $("#wanted-outcome").textContent = outcomes[asked.outcome];
  showPrediction(view, overview, subject(asked));
  showMember(view, asked.member, maps, (set) => select("set", set));
  lineupPanel.show(view, asked);
  remember();
}

function availableMembers() {
  const lines = $("#available").value.split("\n").map((line) => line.trim()).filter(Boolean);
  // A name may hold a comma, so a line is split only if it is no one's name.
  const typed = lines.flatMap((line) => (memberIndices.has(line) ? line : line.split(/\s*[,;\t]\s*/))).filter(Boolean);
  return typed.length ? typed.map((name) => (memberIndices.has(name) ? name : memberNamed(maps.member, name))) : null;
}

async function suggest(event) {
  event.preventDefault();
  const wish = { want: $("#want").value, size: $("#size").valueAsNumber || null, available: availableMembers() };
  const [button, sent] = [$("#suggest"), selection];
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Searching…" });
  try {
    const { members, missed } = await api("/api/suggest", { ...sent, ...wish, outcome: $("#outcome").selectedIndex });
    if (selection.set !== sent.set) return;
    change({ lineup: members });
    Object.assign($("#missed"), { textContent: missed, hidden: !missed });
  } finally {
    Object.assign(button, { disabled: false, textContent: label });
  }
}

function clear() {
  for (const panel of panels) panel.offer([]);
  change(NOTHING);
}

$("#summary").textContent = overview.summary;
$("#outcome").append(...outcomes.map((name) => el("option", {}, name)));
$("#outcome").onchange = () => change({});
$("#clear").onclick = clear;
$("#undo").onclick = () => change({ lineup: null });
Object.assign($("#wish"), { onsubmit: suggest, oninput: remember });
addEventListener("keydown", ({ key, target }) => key === "Escape" && !target.matches("input, textarea") && clear());
$("#maps").append(...panels.map((panel) => panel.element));
await recall().catch(() => notice("The address holds no selection that this page can read."));
await refresh();
