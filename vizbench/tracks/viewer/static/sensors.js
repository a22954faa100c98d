// Raw sensor data for the selection, fetched only when asked for.
import { $, api, el, format, latest, svg } from "/web/helpers.js";
import { on, state, timeText } from "./state.js";
import { createWindow } from "./windows.js";

const [WIDTH, HEIGHT] = [600, 56];
const panel = createWindow("sensors", { left: "210px", bottom: "60px", width: "560px" });

function chart(name, times, [lows, highs], breaks, [start, end]) {
  const samples = times.flatMap((time, at) =>
    (lows[at] === null ? [] : [[time, lows[at], breaks.has(at)], [time, highs[at], false]]));
  if (!samples.length) return el("p", { class: "muted" }, `${name}: no values`);
  const [low, high] = [Math.min, Math.max].map((pick) => pick(...samples.map(([, value]) => value)));
  const strokes = samples.map(([time, value, resumes], at) => (resumes || !at ? "M" : "L") +
    [((time - start) / (end - start || 1)) * WIDTH, HEIGHT - 2 - ((value - low) / (high - low || 1)) * (HEIGHT - 4)]);
  return el("div", {}, el("b", {}, name), el("span", { class: "muted" }, ` ${format(low)} to ${format(high)}`),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": name },
      svg("path", { d: strokes.join(""), fill: "none", stroke: "var(--accent)", "stroke-linecap": "round" })));
}

const show = latest(async () => {
  const span = state.selection ?? state.view;
  const sensors = await api(`/api/sensors?start=${span[0]}&end=${span[1]}`);
  const parts = sensors.filter(({ samples }) => samples).flatMap(({ name, samples, times, channels, breaks }) => [
    el("p", { class: "muted" }, `${name}, ${samples} samples`),
    ...Object.entries(channels).map(([channel, extremes]) => chart(channel, times, extremes, new Set(breaks[channel]), span)),
  ]);
  panel.open(`Sensor data, ${timeText(span[0])} to ${timeText(span[1])}`);
  panel.body.replaceChildren(...(parts.length ? parts : ["No samples here."]));
});

if (state.sensors) {
  Object.assign($("#sensors"), { hidden: false, onclick: show });
  on("selected", show);
  on("selection", () => panel.isOpen && show());
}
