// The map of embeddings, and the colours that it shares with the explorer.

/** The commonest predictions get a colour each, and numbers a ramp whose lightness rises steadily. */
function makeColouring() {
  const css = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
  if (data.task === "regression" || (data.level === "link" && !data.bipartite)) {
    const size = ({ value }) => (data.level === "link" ? Math.log(value) : value);
    const sorted = data.examples.toSorted((a, b) => a.value - b.value);
    const ends = [0.02, 0.98].map((share) => sorted[Math.floor(share * sorted.length)]);
    const [low, high] = extent(ends.map(size));
    const ramp = (t) => `oklch(${0.5 + 0.32 * t} 0.14 ${270 - 175 * t})`;
    const colours = Array.from({ length: 17 }, (_, i) => ramp(i / 16));
    const text = ({ value }) => (data.level === "link" ? whole(value - 1) : number(value));
    return {
      painter: () => (one) => colours[Math.round(16 * Math.min(1, Math.max(0, (size(one) - low) / (high - low))))],
      legend: [html("span", {}, `${data.level === "link" ? "Neighbours" : "Predicted"}: ${text(ends[0])}`,
        html("span", { class: "swatch ramp", style: `background:linear-gradient(90deg,${colours})` }), text(ends[1]))],
    };
  }
  const counts = new Map();
  for (const { output } of data.examples) counts.set(output, (counts.get(output) ?? 0) + 1);
  const common = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, 7).sort((a, b) => a - b);
  const variable = (output) => (common.includes(output) ? `--c${common.indexOf(output)}` : "--other");
  const name = (output) => (data.bipartite ? ["Where edges start", "Where edges end"][output] : clipped(data.names[output], 28));
  return {
    painter() {
      const colours = new Map([...counts.keys()].map((output) => [output, css(variable(output))]));
      return ({ output }) => colours.get(output);
    },
    legend: [data.bipartite ? "" : html("span", {}, "Predicted:"),
      ...common.map((output) => legendItem(`var(${variable(output)})`, name(output))),
      counts.size > common.length ? legendItem("var(--other)", "(others)") : ""],
  };
}

/** Returns a function that draws it again. `view.chosen` is the marked example. */
function showMap(view, colouring, choose) {
  const box = byId("map");
  const ranges = [0, 1].map((axis) => padded(extent(data.examples.map(({ at }) => at[axis]))));
  const axis = (i) => ({ label: `Principal component ${i + 1} (${percent(data.axes[i])} of variance)`, range: ranges[i] });
  let places = [];

  // The explored example with the least cost(dx, dy) from a place.
  function nearest([x, y], cost) {
    let [best, least] = [-1, Infinity];
    places.forEach(([px, py], i) => {
      const own = data.examples[i].edges ? cost(px - x, py - y) : Infinity;
      if (own < least) [best, least] = [i, own];
    });
    return best;
  }
  const under = (event) => {
    const { left, top } = box.getBoundingClientRect();
    return nearest([event.clientX - left, event.clientY - top], (dx, dy) => (Math.hypot(dx, dy) < 30 ? Math.hypot(dx, dy) : Infinity));
  };
  box.addEventListener("click", (event) => choose(under(event)));
  box.addEventListener("mousemove", (event) => (box.title = data.examples[under(event)]?.id ?? ""));
  box.addEventListener("keydown", (event) => {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!way) return;
    event.preventDefault();
    const ahead = (dx, dy) => dx * way[0] + dy * way[1];
    choose(nearest(places[view.chosen], (dx, dy) => (ahead(dx, dy) > 3 ? 3 * Math.hypot(dx, dy) - 2 * ahead(dx, dy) : Infinity)));
  });
  byId("map-legend").append(...colouring.legend);

  return responsive(box, (width) => {
    const height = Math.min(width, 420);
    const { picture, x, y } = axes(width, height, axis(0), axis(1));
    places = data.examples.map(({ at }) => [x(at[0]), y(at[1])]);
    const canvas = html("canvas", { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
    const pen = canvas.getContext("2d");
    const circle = (i, radius) => {
      pen.beginPath();
      pen.arc(...places[i], radius, 0, 2 * Math.PI);
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.globalAlpha = 0.7;
    const paint = colouring.painter();
    const radius = Math.min(4.5, Math.max(1.3, 120 / Math.sqrt(places.length)));
    data.examples.forEach((one, i) => {
      pen.fillStyle = paint(one);
      circle(i, radius);
      pen.fill();
    });
    Object.assign(pen, { globalAlpha: 1, strokeStyle: getComputedStyle(box).color, lineWidth: 1 });
    for (const [sender] of data.level === "graph" ? [] : data.examples[view.chosen].edges) {
      circle(sender, radius + 1.5);
      pen.stroke();
    }
    pen.lineWidth = 2.5;
    circle(view.chosen, radius + 5);
    pen.stroke();
    box.replaceChildren(picture, canvas);
  });
}

