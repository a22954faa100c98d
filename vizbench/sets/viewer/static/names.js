// Finding an item from what people type: any case, without accents, a part, or an extra column's value.
import { el } from "/web/helpers.js";

const MOST_OFFERED = 30;
const folded = (text) => String(text ?? "").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
const initials = (name) => name.split(/\s+/).map((word) => word[0]).join("");

/** The indices of the items that fit `typed` in the closest way in which any does. */
export function matches(items, typed) {
  const names = (items.folded ??= items.names.map(folded));
  const wanted = folded(typed);
  const words = wanted.split(/\s+/);
  const ways = [
    (n) => items.names[n] === typed,
    (n) => names[n] === wanted,
    (n) => words.every((word) => ` ${names[n]}`.includes(` ${word}`)),
    (n) => words.every((word) => names[n].includes(word)),
    (n) => items.extras.some(([, values]) => folded(values[n]) === wanted),
    (n) => initials(names[n]) === wanted,
  ];
  for (const fits of ways) {
    const found = [...names.keys()].filter(fits);
    if (found.length) return found;
  }
  return [];
}

/** The one member that `typed` stands for. Throws if there are none or several. */
export function memberNamed(members, typed) {
  const found = matches(members, typed).map((index) => members.names[index]);
  if (found.length === 1) return found[0];
  if (!found.length) throw new Error(`Unknown member '${typed}'.`);
  const more = found.length > 5 ? ` and ${found.length - 5} more` : "";
  throw new Error(`'${typed}' could be ${found.slice(0, 5).join(", ")}${more}. Name one.`);
}

let boxes = 0;

/** A text box that offers fitting names, and calls `chosen` with the text once it is entered. */
export class NameBox {
  constructor(items, attributes, chosen) {
    const offers = el("datalist", { id: `names-${boxes++}` });
    const offer = () => offers.replaceChildren(...matches(items, this.input.value).slice(0, MOST_OFFERED)
      .map((index) => el("option", { value: items.names[index] })));
    this.input = el("input", {
      ...attributes, list: offers.id, autocomplete: "off", onfocus: offer,
      oninput: () => {
        this.typing = true;
        offer();
      },
      onchange: () => {
        this.typing = false;
        chosen(this.input.value.trim());
      },
      onblur: () => (this.typing = false),
    });
    this.nodes = [this.input, offers];
  }

  /** An answer from the server must not wipe out what is being typed, nor move the caret. */
  show(name) {
    if (!this.typing && this.input.value !== name) this.input.value = name;
  }
}
