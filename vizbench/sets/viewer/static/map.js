// One topographic map: bands of equal value, a dot for each item, and marks on top.
const BANDS = 16;
const RELIEF_PIXELS = 440;
const MARGIN = 0.03;
const REACH = 7;
const [MOST_LABELLED, MOST_LETTERS] = [40, 180];
const MOST_OUTLINED = 3000;
const INK = "#1d2530";

const layer = (size) => Object.assign(document.createElement("canvas"), { width: size, height: size });

export class TopographicMap {
  constructor(canvas, { positions, names, glyphs }) {
    Object.assign(this, { canvas, positions, names, glyphs, relief: layer(RELIEF_PIXELS), marks: {} });
    // A few items gather in the middle, and then the empty rim is left out.
    const furthest = positions.reduce((most, [x, y]) => Math.max(most, Math.abs(x), Math.abs(y)), 0);
    this.extent = furthest > 0.6 ? 1 : Math.max(1.25 * furthest, 0.3);
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  toPixels([x, y]) {
    const size = this.canvas.clientWidth;
    return [x, -y].map((part) => size * (0.5 + (part / this.extent) * (0.5 - MARGIN)));
  }

  /** The point under the pointer, and the index of the item there or -1. */
  under({ offsetX, offsetY }) {
    const size = this.canvas.clientWidth;
    const [x, y] = [offsetX / size - 0.5, 0.5 - offsetY / size].map((part) => (part * this.extent) / (0.5 - MARGIN));
    let [index, least] = [-1, ((REACH * this.extent) / (size / 2)) ** 2];
    this.positions.forEach((at, n) => {
      const distance = (at[0] - x) ** 2 + (at[1] - y) ** 2;
      if (distance < least) [index, least] = [n, distance];
    });
    return { index, point: [x, y].map((part) => Math.min(Math.max(part, -1), 1)) };
  }

  /** `values` is a `side` × `side` grid in which y varies fastest, or null for a plain ground. */
  setSurface(values, side, scale) {
    const pen = this.relief.getContext("2d");
    pen.fillStyle = "#dfe3e9"; // the palest dots still show on it
    if (!values) return pen.fillRect(0, 0, RELIEF_PIXELS, RELIEF_PIXELS);
    const heights = Float32Array.from(values, (value) => Math.min(scale.share(value) * BANDS, BANDS - 0.01));
    const palette = Array.from({ length: BANDS }, (_, band) => scale.rgb((band + 0.5) / BANDS));
    const places = Float32Array.from({ length: RELIEF_PIXELS }, (_, pixel) => {
      const share = 0.5 + (this.extent * (pixel / RELIEF_PIXELS - 0.5)) / (1 - 2 * MARGIN);
      return Math.min(Math.max(share, 0), 0.9999) * (side - 1);
    });
    const image = pen.createImageData(RELIEF_PIXELS, RELIEF_PIXELS);
    const [pixels, above, across] = [image.data, new Uint8Array(RELIEF_PIXELS), new Float32Array(side)];
    for (let row = 0, at = 0; row < RELIEF_PIXELS; row++) {
      const y = places[RELIEF_PIXELS - 1 - row];
      for (let n = 0; n < side; n++) across[n] = between(heights, n * side + y);
      for (let column = 0; column < RELIEF_PIXELS; column++, at += 4) {
        const band = between(across, places[column]) | 0;
        const contour = (row && band !== above[column]) || (column && band !== above[column - 1]);
        above[column] = band;
        for (let n = 0; n < 3; n++) pixels[at + n] = palette[band][n] * (contour ? 0.88 : 1);
        pixels[at + 3] = 255;
      }
    }
    pen.putImageData(image, 0, 0);
  }

  /** A colour for each dot, or null for plain ones. Dots with greater `heights` lie on top. */
  setDots(colours, heights) {
    if (colours !== this.colours) Object.assign(this, { colours, heights, dots: null });
  }

  /** The dots are kept as a picture, since there may be very many and they seldom change. */
  paintDots(pixels) {
    const dots = layer(pixels);
    const pen = dots.getContext("2d", { willReadFrequently: true });
    pen.scale(pixels / this.canvas.clientWidth, pixels / this.canvas.clientWidth);
    const room = this.canvas.clientWidth / Math.sqrt(this.positions.length);
    const radius = Math.min(Math.max(room / (this.colours ? 4 : 8), this.colours ? 2.2 : 0.7), this.colours ? 6 : 5);
    const order = [...this.positions.keys()];
    if (this.heights) order.sort((a, b) => this.heights[a] - this.heights[b]);
    for (const n of order) {
      const [x, y] = this.toPixels(this.positions[n]);
      if (this.glyphs?.[n] && !this.colours) {
        write(pen, ...this.glyphs[n], 18, "center", x, y);
        continue;
      }
      circle(pen, [x, y], radius);
      Object.assign(pen, { fillStyle: this.colours?.[n] ?? "rgb(29 37 48 / 55%)", strokeStyle: INK, lineWidth: radius / 8 }).fill();
      if (this.colours && order.length <= MOST_OUTLINED) pen.stroke();
    }
    if (this.names.length <= MOST_LABELLED && this.names.join("").length <= MOST_LETTERS) this.label(pen);
    return dots;
  }

  /** Names go beside their dots, where no other name or dot is. */
  label(pen) {
    const taken = this.positions.map((at) => this.toPixels(at)).map(([x, y]) => [x - 5, x + 5, y]);
    pen.font = "12px system-ui, sans-serif";
    this.positions.forEach((at, n) => {
      const [[x, y], { width }] = [this.toPixels(at), pen.measureText(this.names[n])];
      const isFree = (left) => left >= 0 && left + width <= this.canvas.clientWidth &&
        taken.every(([from, to, height]) => left > to || left + width < from || Math.abs(y - height) > 10);
      const left = [x + 9, x - 9 - width].find(isFree);
      if (left === undefined) return;
      taken.push([left, left + width, y]);
      write(pen, this.names[n], INK, 12, "left", left, y);
    });
  }

  /** Marks: `rings` around items, the `chosen` point, and the point that it moved `from`. */
  draw(marks = this.marks) {
    this.marks = marks;
    const size = this.canvas.clientWidth;
    const pixels = Math.round(size * devicePixelRatio);
    if (!pixels) return;
    if (this.dots?.width !== pixels) this.dots = this.paintDots(pixels);
    this.canvas.width = this.canvas.height = pixels;
    const pen = this.canvas.getContext("2d");
    pen.scale(pixels / size, pixels / size);
    for (const picture of [this.relief, this.dots]) pen.drawImage(picture, 0, 0, size, size);
    for (const index of marks.rings ?? []) {
      circle(pen, this.toPixels(this.positions[index]), this.glyphs ? 11 : 6);
      outlined(pen);
    }
    if (marks.from) {
      circle(pen, this.toPixels(marks.from), 3);
      pen.lineTo(...this.toPixels(marks.chosen));
      outlined(pen);
    }
    if (marks.chosen) {
      circle(pen, this.toPixels(marks.chosen), 7);
      pen.fillStyle = "#ffd43b";
      pen.fill();
      outlined(pen);
    }
  }
}

function between(values, at) {
  const index = at | 0;
  return values[index] + (values[index + 1] - values[index]) * (at - index);
}

function circle(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function write(pen, text, fillStyle, size, textAlign, x, y) {
  Object.assign(pen, { fillStyle, textAlign, textBaseline: "middle", font: `${size}px system-ui, sans-serif` });
  Object.assign(pen, { strokeStyle: "white", lineWidth: 2.5, lineJoin: "round" }).strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** Dark on white shows on any ground. */
function outlined(pen) {
  for (const [strokeStyle, lineWidth] of [["white", 3.5], [INK, 1.5]]) {
    Object.assign(pen, { strokeStyle, lineWidth }).stroke();
  }
}
