// Axes, drawn at the size that they are shown at, so that their type is readable on any screen.

/** Calls draw(width) now and whenever the width changes. Returns a function that draws again. */
function responsive(box, draw) {
  let width = box.clientWidth;
  const redraw = () => draw(Math.max(width, 240));
  new ResizeObserver(() => {
    if (box.clientWidth === width) return;
    width = box.clientWidth;
    requestAnimationFrame(redraw);
  }).observe(box);
  redraw();
  return redraw;
}

/** Round numbers within the range. */
function ticksOf([low, high], count, least = 0) {
  const rough = Math.max((high - low) / count, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const ticks = [];
  for (let i = Math.ceil(low / step - 1e-9); i * step <= high + step * 1e-9; ++i) ticks.push(i * step);
  return ticks.map((tick) => [tick, Number(tick.toPrecision(12)).toLocaleString("en",
    { maximumSignificantDigits: 8, notation: step >= 1e4 ? "compact" : step < 1e-4 ? "scientific" : "standard" })]);
}

function padded([low, high], share = 0.04) {
  return [low - share * (high - low), high + share * (high - low)];
}

/** An axis is {label, range}, with optional `ticks` as [value, text] or a `least` step between them. */
function axes(width, height, across, up) {
  const rows = up.ticks ?? ticksOf(up.range, height / 40, up.least);
  const left = 30 + 7 * Math.max(...rows.map(([, text]) => text.length), 1);
  const [right, top, bottom] = [width - 14, 10, height - 42];
  const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
  const [x, y] = [scale(across.range, left, right), scale(up.range, bottom, top)];
  const picture = svg("svg", { width, height, role: "img", "aria-label": `${up.label} against ${across.label}` });
  for (const [value, text] of across.ticks ?? ticksOf(across.range, width / 90, across.least)) {
    picture.append(svg("line", { class: "grid", x1: x(value), x2: x(value), y1: top, y2: bottom }),
      svg("text", { x: x(value), y: bottom + 17, "text-anchor": "middle" }, text));
  }
  for (const [value, text] of rows) {
    picture.append(svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, text));
  }
  picture.append(svg("text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, across.label),
    svg("text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, up.label));
  const guide = ([x1, y1], [x2, y2]) =>
    picture.append(svg("line", { class: "guide", x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) }));
  return { picture, x, y, guide };
}

const seriesLegend = (names) =>
  html("p", { class: "legend" }, names.map((name, i) => legendItem(`var(--c${i})`, name)));

/** Each series is a list of counts over equal parts of 0 to 1. They stand side by side, as shares. */
function histogram(width, height, series, acrossLabel, upLabel) {
  const shares = series.map((counts) => {
    const total = counts.reduce((sum, count) => sum + count, 0) || 1;
    return counts.map((count) => (100 * count) / total);
  });
  const { picture, x, y } = axes(width, height, { label: acrossLabel, range: [0, 1] },
    { label: upLabel, range: [0, 1.04 * Math.max(...shares.flat(), 1)] });
  shares.forEach((own, s) => own.forEach((share, bin) => {
    const step = 1 / own.length / shares.length;
    const from = (bin * shares.length + s) * step;
    picture.append(svg("rect", { x: x(from), y: y(share), width: x(step) - x(0) - 1, height: y(0) - y(share), fill: `var(--c${s})` },
      svg("title", {}, `${whole(series[s][bin])} (${share.toFixed(1)}%)`)));
  }));
  return picture;
}

