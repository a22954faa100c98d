// A map with its search box, its menu of colourings and its legend.
import { el, format, notice, tooltip } from "/web/helpers.js";
import { columnColours, numericScale, scaledColours } from "./colours.js";
import { TopographicMap } from "./map.js";
import { NameBox, matches } from "./names.js";

const TITLES = { member: "Members", set: "Sets", opponent: "Opponents", condition: "Conditions" };
const LABELS = {
  density: "Member density", outcome: "Outcome", predicted: "Predicted, by dot", observed: "Observed, by dot",
  uncertainty: "Uncertainty", use: "Use of the member",
};
const GROUPS = { role: "Density of a role", feature: "Features", extra: "Extra columns" };
const MOST_LISTED = 8;

/** "feature:a:b" gives ["feature", "a:b"]. */
export const parts = (layer) => [layer.split(":")[0], layer.split(":").slice(1).join(":")];

function menu(layers) {
  const option = (value) => el("option", { value }, LABELS[value] ?? parts(value)[1]);
  const groups = Object.entries(GROUPS).map(([sort, label]) =>
    el("optgroup", { label }, layers.filter((layer) => parts(layer)[0] === sort).map(option)));
  return [...layers.filter((layer) => layer in LABELS).map(option), ...groups.filter((g) => g.children.length)];
}

export class Panel {
  constructor({ name, layers }, items, { select, recolour }) {
    Object.assign(this, { name, items, select, columns: new Map(), found: [] });
    const canvas = el("canvas", {
      "aria-label": `Map of ${TITLES[name].toLowerCase()}`,
      onclick: (event) => {
        const { index, point } = this.map.under(event);
        this.offer([]);
        select(index < 0 || event.shiftKey ? point : items.names[index], true);
      },
      onmousemove: (event) => this.hover(event),
      onmouseleave: () => tooltip(),
    });
    this.map = new TopographicMap(canvas, items);
    this.search = new NameBox(items, { placeholder: "Find", "aria-label": `Find ${name}` }, (typed) => this.find(typed));
    this.choices = el("div", { class: "found", hidden: true });
    this.menu = el("select", { "aria-label": `Colour of the ${name} map`, onchange: recolour }, menu(layers));
    this.caption = el("div", { class: "caption muted" });
    this.legend = el("div", { class: "legend" });
    this.element = el("section", { class: "panel map", "data-map": name },
      el("header", {}, el("h2", {}, TITLES[name]), this.search.nodes, this.menu),
      this.choices, canvas, this.legend, this.caption);
  }

  find(typed) {
    const found = typed ? matches(this.items, typed) : [];
    this.offer(found.length > 1 ? found : []);
    if (!typed || found.length === 1) this.select(this.items.names[found[0]] ?? null);
    else if (!found.length) notice(`No ${this.name} fits '${typed}'.`);
  }

  /** Ring and list the items that a search fits. */
  offer(found) {
    const choose = (name) => {
      this.offer([]);
      this.select(name);
    };
    const names = found.slice(0, MOST_LISTED).map((index) => this.items.names[index]);
    const links = names.map((name) => el("button", { class: "link", onclick: () => choose(name) }, name));
    this.choices.replaceChildren(`${found.length} fit, ringed on the map:`, ...links, found.length > MOST_LISTED ? "…" : "");
    this.choices.hidden = !found.length;
    this.found = found;
    this.draw();
  }

  draw(marks = this.marks) {
    this.marks = marks;
    this.map.draw(this.found.length ? { ...marks, rings: this.found } : marks);
  }

  hover(event) {
    const { index } = this.map.under(event);
    if (index < 0) return tooltip();
    const value = this.column && el("div", { class: "muted" }, format(this.column[index]));
    tooltip(event, this.items.names[index], value ?? "");
  }

  show({ layer, surface, side, caption, spot, marks }) {
    const [sort, name] = parts(layer);
    const extra = sort === "extra" ? new Map(this.items.extras).get(name) : null;
    if (extra && !this.columns.has(name)) this.columns.set(name, columnColours(extra));
    const scale = surface.range && numericScale(surface.range);
    const dots = extra ? this.columns.get(name) : surface.dots && scale && scaledColours(surface.dots, scale);
    this.column = extra ?? surface.dots;
    this.map.setSurface(surface.values, side, scale);
    this.map.setDots(dots?.colours, dots?.heights);
    this.draw(marks);
    this.legend.replaceChildren(...((dots ?? scale)?.legend ?? []));
    this.caption.textContent = caption;
    if (!this.found.length) this.search.show(typeof spot === "string" ? spot : "");
  }
}
