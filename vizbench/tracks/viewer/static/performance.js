// Metrics of one track against another, and an ROC curve on which the threshold can be dragged.
import { $, api, el, format, latest, svg } from "/web/helpers.js";
import { run } from "./command.js";
import { axis, change, countsItems, on, rowOf, state } from "./state.js";
import { createWindow } from "./windows.js";

const METRICS = ["jaccard", "accuracy", "precision", "recall", "f1"];
const [LEFT, TOP, SIDE] = [42, 8, 240];
const panel = createWindow("performance", { right: "20px", top: "60px", width: "540px" });

const predicted = el("select", { "aria-label": "Predicted", onchange: () => choose(Number(predicted.value)) });
const reference = el("select", { "aria-label": "Reference", onchange: () => update() });
const unit = el("select", { "aria-label": "Count by", onchange: () => update() },
  el("option", { value: "duration" }, countsItems ? "item" : "duration"),
  ["segment", "event"].map((name) => el("option", {}, name)));
const segment = el("input", { type: "number", value: 1, min: 0, step: "any", "aria-label": "Segment length", onchange: () => update() });
const [table, caption] = [el("table", { class: "scores" }), el("p")];
const line = svg("polyline", { fill: "none", stroke: "var(--accent)", "stroke-width": 2 });
const dot = svg("circle", { r: 6, fill: "var(--danger)" });
const toPlot = ([x, y]) => [LEFT + x * SIDE, TOP + (1 - y) * SIDE];
const label = (x, y, text, more = {}) => svg("text", { x, y, "text-anchor": "middle", ...more }, text);
const plot = svg("svg", { class: "roc", viewBox: `0 0 ${LEFT + SIDE + 12} ${TOP + SIDE + 34}`, onpointerdown: press },
  svg("path", { d: `M${LEFT} ${TOP}h${SIDE}v${SIDE}h${-SIDE}zm${SIDE} 0l${-SIDE} ${SIDE}`, fill: "none", stroke: "var(--line)" }),
  [0, 0.5, 1].flatMap((rate) => [label(LEFT + rate * SIDE, TOP + SIDE + 14, rate), label(LEFT - 13, TOP + (1 - rate) * SIDE + 4, rate)]),
  label(LEFT + SIDE / 2, TOP + SIDE + 30, "false positive rate"),
  label(-TOP - SIDE / 2, 11, "true positive rate", { transform: "rotate(-90)" }),
  line, dot);
panel.body.append(
  el("div", { class: "choices" }, "Predicted", predicted, "Reference", reference, "Count by", el("span", {}, unit, segment)),
  table, caption, plot);

let curve = { points: [] };

function listRows() {
  for (const select of [predicted, reference]) {
    const { value } = select;
    const none = select === reference ? [el("option", { value: "" }, countsItems ? "the right answers" : "choose one")] : [];
    select.replaceChildren(...none, ...state.rows.map(({ key, id }) => el("option", { value: key }, id)));
    if (rowOf(Number(value)) && value) select.value = value;
  }
}

/** Pair a track with the labels of its class. Without those, no reference is guessed. */
async function choose(key) {
  predicted.value = key;
  reference.value = "";
  const labels = await api(`/api/rows/${key}/reference`);
  if (Number(predicted.value) === key) reference.value = labels ?? "";
  update();
}

function showErrors(counts) {
  const rows = state.rows.filter(({ key, visible }) => key in counts && (visible || key === Number(predicted.value)));
  const share = (count) => (count / axis.extent).toFixed(3);
  table.replaceChildren(
    el("tr", {}, ["", "threshold", "errors", "error rate", "accuracy"].map((name) => el("th", {}, name))),
    ...rows.map(({ key, id, kind, threshold }) => {
      // A derived track holds some items, which need not be anyone's errors.
      const accuracy = kind === "classifier" ? share(axis.extent - counts[key]) : "–";
      return el("tr", { class: key === Number(predicted.value) && "chosen" },
        [id, format(threshold), counts[key], share(counts[key]), accuracy].map((cell) => el("td", {}, cell)));
    }));
  caption.textContent = `Of ${axis.extent} test items. Choose a track as the reference to see how far the errors coincide.`;
}

async function showUnpaired() {
  plot.style.display = "none";
  if (countsItems) return showErrors(await api("/api/errors"));
  table.replaceChildren();
  caption.textContent = `No labels are of the class of ${rowOf(Number(predicted.value)).id}. Choose a reference.`;
}

function showScores(metrics, pair) {
  const addTrack = (name) => run(`${name} "${rowOf(pair.predicted).id}" "${rowOf(pair.reference).id}" ${pair.by}`);
  const heading = (name) => el("th", {}, el("button", { title: `Add ${name} as a track`, onclick: () => addTrack(name) }, name));
  table.replaceChildren(
    el("tr", {}, el("th"), METRICS.map(heading)),
    ...state.rows.filter(({ key }) => metrics[key]).map(({ key, id }) =>
      el("tr", { class: key === pair.predicted && "chosen" },
        el("td", {}, id), METRICS.map((name) => el("td", {}, metrics[key][name]?.toFixed(3) ?? "–")))));
}

const update = latest(async () => {
  segment.hidden = unit.value !== "segment";
  unit.disabled = !reference.value;
  if (!reference.value) return showUnpaired();
  const by = segment.hidden ? unit.value : Number(segment.value);
  const pair = { predicted: Number(predicted.value), reference: Number(reference.value), by };
  const { metrics, counts } = await api("/api/performance", pair);
  showScores(metrics, pair);
  curve = await api("/api/roc", pair).catch(({ message }) => ({ message, points: [] }));
  plot.style.display = curve.message ? "none" : "";
  caption.textContent = curve.message ??
    `AUC ${curve.auc.toFixed(3)}, threshold ${format(rowOf(pair.predicted).threshold)}. Drag along the curve to change it.`;
  if (countsItems) caption.prepend("These figures say how far errors coincide, not how good a run is. ");
  if (curve.message) return;
  line.setAttribute("points", curve.points.map(toPlot).join(" "));
  const [x, y] = toPlot([counts.false / (counts.false + counts.true_negative), counts.found / (counts.found + counts.missed)]);
  dot.setAttribute("cx", x);
  dot.setAttribute("cy", y);
});

const moveThreshold = latest(async ({ clientX, clientY }) => {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(plot.getScreenCTM().inverse());
  const distance = (point) => Math.hypot(toPlot(point)[0] - x, toPlot(point)[1] - y);
  const [nearest] = curve.points.filter((point) => point[2] !== null).sort((a, b) => distance(a) - distance(b));
  if (nearest) await change(Number(predicted.value), { threshold: nearest[2] });
});

function press(event) {
  plot.setPointerCapture(event.pointerId);
  plot.onpointermove = moveThreshold;
  plot.onlostpointercapture = () => (plot.onpointermove = null);
  moveThreshold(event);
}

function open() {
  panel.open("Performance");
  listRows();
}

$("#performance").onclick = () => {
  open();
  const clicked = rowOf(state.cursor?.key);
  const candidates = [["classifier", "derived"].includes(clicked?.kind) && clicked, state.rows.find((row) => row.kind === "classifier")];
  choose((candidates.find(Boolean) ?? state.rows[0]).key);
};
on("curve", ([one, other, by]) => {
  open();
  [predicted.value, reference.value] = [one, other];
  unit.value = typeof by === "number" ? "segment" : by;
  if (typeof by === "number") segment.value = by;
  update();
});
on("rows", () => {
  if (!panel.isOpen) return;
  listRows();
  update();
});
