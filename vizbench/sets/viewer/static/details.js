// The side panels: the fit, the prediction and the selected member.
import { $, el, format } from "/web/helpers.js";

export const row = (cells, tag = "td") => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
export const pairs = (rows) => el("div", { class: "pairs" }, rows.map(([name, value]) =>
  el("div", {}, el("span", { class: "muted" }, name), el("span", {}, format(value)))));
export const fill = (selector, ...children) => $(selector).replaceChildren(...children.flat().filter(Boolean));

export const spotName = (spot) =>
  typeof spot === "string" ? spot : `the spot (${spot.map((part) => part.toFixed(2)).join(", ")})`;

export function showFit({ statement, warnings }) {
  fill("#fit", statement && el("p", {}, statement), warnings.map((text) => el("p", { class: "warning" }, text)));
}

export function showPrediction({ prediction, before, divergence }, { outcomes, usualDivergence }, subject) {
  const change = (by) => `${by > 0 ? "+" : ""}${format(by)}`;
  const odd = divergence > usualDivergence;
  fill("#prediction", el("h2", {}, `Prediction for ${subject}`),
    el("table", {},
      row(["", "mean", "± sd", ...(before ? ["change"] : [])], "th"),
      prediction.map(([mean, deviation], n) =>
        row([outcomes[n], format(mean), format(deviation), ...(before ? [change(mean - before[n][0])] : [])]))),
    divergence !== null && el("p", { id: "divergence", class: odd ? "warning" : "muted" },
      `Divergence ${format(divergence)}; 95% of the fitted sets have at most ${format(usualDivergence)}.`,
      odd && " This line-up is unlike those around it, so trust the prediction less."));
}

export function showMember({ member }, spot, maps, selectSet) {
  $("#member").hidden = !member;
  if (!member) return;
  const index = maps.member.names.indexOf(spot);
  const extras = index < 0 ? [] : maps.member.extras.map(([column, values]) => [column, values[index]]);
  const users = member.users.map(([set, share]) => [
    el("button", { class: "link", onclick: () => selectSet(maps.set.names[set]) }, maps.set.names[set]),
    `${share.toFixed(1)}×`,
  ]);
  fill("#member", el("h2", {}, spotName(spot)), pairs([...member.features, ...extras]),
    el("h3", {}, "Sets that use this kind most (average: 1×)"), pairs(users));
}
