// The selected line-up: its seats, its picture and its observed results.
import { $, el, format, notice } from "/web/helpers.js";
import { fill, pairs, row, spotName } from "./details.js";
import { NameBox, memberNamed } from "./names.js";

export class LineupPanel {
  /** `swap(place, member)` seats a member. */
  constructor(overview, swap) {
    Object.assign(this, { overview, swap, seats: [] });
  }

  /** Seats stay on the page from one view to the next, so that typing in them goes on. */
  addSeat() {
    const [place, members] = [this.seats.length, this.overview.maps.member];
    const box = new NameBox(members, { "aria-label": `Member ${place + 1}` }, (typed) => {
      try {
        this.swap(place, memberNamed(members, typed));
      } catch (error) {
        notice(error.message);
        box.show(seat.member);
      }
    });
    const [symbol, role, weight] = [el("span"), el("span", { class: "muted" }), el("span")];
    const button = el("button", { onclick: () => this.swap(place, this.newcomer) }, "⇄");
    const seat = { box, symbol, role, weight, button, node: row([box.nodes, [symbol, role], weight, button]) };
    this.seats.push(seat);
    $("#seats").append(seat.node);
  }

  showSeats(lineup, selection) {
    const members = this.overview.maps.member;
    while (this.seats.length < lineup.length) this.addSeat();
    for (const { node } of this.seats.splice(lineup.length)) node.remove();
    this.newcomer = typeof selection.member === "string" && selection.member;
    lineup.forEach(({ member, weight, role }, place) => {
      const seat = Object.assign(this.seats[place], { member });
      const [symbol, colour] = members.glyphs?.[members.names.indexOf(member)] ?? [];
      seat.box.show(member);
      seat.symbol.textContent = symbol ? `${symbol} ` : "";
      seat.symbol.style.color = colour ?? "";
      seat.role.textContent = role;
      seat.weight.textContent = format(weight);
      seat.button.disabled = !this.newcomer;
      seat.button.title = this.newcomer ? `Swap for ${this.newcomer}` : "Select a member on its map to swap in";
    });
  }

  results({ count, inAll, means, rows }, selection) {
    const inputs = this.overview.panels.slice(2).map((panel) => panel.name);
    const { opponent, condition } = selection;
    const limits = [typeof opponent === "string" && `against ${opponent}`, typeof condition === "string" && `under ${condition}`];
    const limited = limits.filter(Boolean).join(" ");
    const title = `Observed: ${limited ? `${count} of ` : ""}${inAll} result${inAll === 1 ? "" : "s"}${limited && `, ${limited}`}`;
    const mean = count > 1 && row([...inputs.map((_, n) => (n ? "" : "mean")), ...means.map((value) => (inputs.length ? "" : "mean ") + format(value))]);
    return [
      el("h3", {}, title),
      count > 0 && el("div", { class: "results" }, el("table", {},
        row([...inputs, ...this.overview.outcomes], "th"), mean && Object.assign(mean, { className: "mean" }),
        rows.map(([names, values]) => row([...names.slice(1), ...values.map(format)])))),
      rows.length < count && el("p", { class: "muted" }, `The first ${rows.length} are listed. The mean is of all.`),
    ];
  }

  show({ lineup, observed, picture }, selection) {
    const { set } = selection;
    $("#hint").hidden = Boolean(set || lineup);
    $("#chosen").hidden = !$("#hint").hidden;
    $("#chosen h2").textContent = !set ? "Suggested line-up"
      : selection.lineup ? `A line-up changed from ${spotName(set)}` : `Line-up of ${spotName(set)}`;
    this.showSeats(lineup ?? [], selection);
    $("#swapping").hidden = !lineup;
    $("#undo").hidden = !selection.lineup;
    fill("#picture", picture && [el("img", { src: picture, alt: "The display" }),
      selection.lineup && el("figcaption", { class: "muted" }, "These stimuli, in shuffled cells")]);
    const sets = this.overview.maps.set;
    const index = sets.names.indexOf(set);
    fill("#observed", observed && [
      ...this.results(observed, selection), pairs(sets.extras.map(([column, values]) => [column, values[index]]))]);
  }
}
