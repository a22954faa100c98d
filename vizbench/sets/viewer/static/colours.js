// Colour scales, and the legends that explain them.
import { el, format } from "/web/helpers.js";

const SEQUENTIAL = [[252, 250, 225], [199, 230, 178], [112, 196, 186], [52, 141, 189], [44, 76, 150]];
const DIVERGING = [[56, 108, 176], [158, 196, 224], [247, 247, 244], [243, 177, 140], [196, 64, 58]];
const NO_VALUE = "#b8bfc9";
const MOST_IN_LEGEND = 12;

export const css = (colour) => `rgb(${colour.join(" ")})`;

/** A scale over a range. One that clearly straddles zero diverges from it. */
export function numericScale([low, high]) {
  const diverges = Math.min(-low, high) > 0.25 * Math.max(-low, high);
  if (diverges) [low, high] = [Math.min(low, -high), Math.max(high, -low)];
  const stops = diverges ? DIVERGING : SEQUENTIAL;
  const share = (value) => (high > low ? Math.min(Math.max((value - low) / (high - low), 0), 1) : 0.5);
  function rgb(part) {
    const at = part * (stops.length - 1);
    const index = Math.min(Math.floor(at), stops.length - 2);
    return stops[index].map((from, n) => Math.round(from + (stops[index + 1][n] - from) * (at - index)));
  }
  const ramp = el("span", { class: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${stops.map(css)})`;
  return { share, rgb, legend: [format(low), ramp, format(high)] };
}

/** A colour for each number, and the heights by which the highest are drawn last. */
export function scaledColours(values, scale) {
  const colours = values.map((value) => (value === null ? NO_VALUE : css(scale.rgb(scale.share(value)))));
  return { colours, heights: values.map((value) => (value === null ? -1 : scale.share(value))), legend: scale.legend };
}

const GLYPHS = { triangle: "▲", circle: "●", square: "■", clover: "✤", diamond: "◆" };

/** The character and colour that picture a stimulus named as "circle #1b9e77", if there is one. */
export function glyph(name) {
  const [shape, colour] = name.split(" ");
  return Object.hasOwn(GLYPHS, shape) ? [GLYPHS[shape], colour] : null;
}

/** A colour for each value of a column, which may hold numbers, names or colour codes. */
export function columnColours(values) {
  const present = values.filter((value) => value !== null);
  if (present.length && present.every((value) => typeof value === "number")) {
    return scaledColours(values, numericScale([Math.min, Math.max].map((pick) => present.reduce((a, b) => pick(a, b)))));
  }
  const kinds = new Map([...new Set(present)].sort().map((kind, n) => {
    const spread = `oklch(${[0.58, 0.76, 0.45][n % 3]} 0.15 ${250 + n * 137.5})`;
    return [kind, /^#[0-9a-f]{6}$/i.test(kind) ? kind : spread];
  }));
  const legend = [...kinds].slice(0, MOST_IN_LEGEND).map(([kind, colour]) =>
    el("span", {}, el("i", { class: "swatch", style: `background: ${colour}` }), String(kind)));
  if (kinds.size > MOST_IN_LEGEND) legend.push(`and ${kinds.size - MOST_IN_LEGEND} more`);
  return { colours: values.map((value) => kinds.get(value) ?? NO_VALUE), legend };
}
