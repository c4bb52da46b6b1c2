// The parts of the page that describe the model as a whole.

function showHeader() {
  const goal = { classes: "a class", multi_label: "labels", regression: "numbers" }[data.task];
  byId("title").textContent = data.title || "A graph attention network";
  document.title = `${byId("title").textContent} · flashgat report`;
  byId("subtitle").textContent = `A graph attention network that predicts ${
    data.level === "link" ? "links" : `${goal} for each ${data.level}`}.`;
  byId("counts").append(...data.counts.map(([name, count]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, whole(count)))));
  for (const part of ["summary", "model"]) byId(part).append(...data[part].map((line) => html("li", {}, line)));
  byId("summary").parentElement.hidden = data.summary.length === 0;
}

function showScores() {
  const columns = [["model", "Model"], ["without_graph", "Without the graph"], ["constant", "Constant guess"]]
    .filter(([key]) => data.scores.some((score) => score[key] != null));
  const units = data.outputs > 1 ? " Errors are in units of each target's standard deviation." : "";
  const direction = data.task === "regression" ? `Lower is better, but for R².${units}` : "Higher is better.";
  byId("scores-note").textContent = data.scores.length === 0 ? "The data has no test examples with labels."
    : `On examples that training never saw. ${direction} ${data.note}`;
  if (data.scores.length === 0) return;
  const cells = (score) => {
    const most = Math.max(data.task === "regression" && score.name !== "R²" ? 0 : 1, ...columns.map(([key]) => score[key]));
    return columns.map(([key], c) => [number(score[key]), bar(score[key] / most, c === 0 ? "var(--c0)" : "var(--other)")]);
  };
  byId("scores").append(table(["Metric", ...columns.map(([, name]) => name)], data.scores.map((score) => [score.name, ...cells(score)])));
}

function showConfusion({ names, others, counts }) {
  const all = others ? [...names, "(others)"] : names;
  const short = all.length > 4;  // then columns go by their rows' numbers
  const rows = counts.map((row, truth) => {
    const total = row.reduce((sum, count) => sum + count, 0) || 1;
    return html("tr", {}, html("th", { scope: "row" }, short ? `${truth + 1}. ${all[truth]}` : all[truth]),
      row.map((count, said) => html("td", {
        class: said === truth && truth < names.length ? "right" : "",
        style: `background:color-mix(in srgb, var(--c0) ${(55 * count) / total}%, transparent)`,
        title: `${percent(count / total)} of ${all[truth]} taken for ${all[said]}`,
      }, whole(count))));
  });
  byId("outcomes-note").textContent = "Test examples, shaded by their share of the row.";
  byId("outcomes").append(html("table", { class: "confusion" },
    html("thead", {},
      html("tr", {}, html("td"), html("th", { colspan: all.length }, "Predicted")),
      html("tr", {}, html("th", {}, "True"),
        all.map((name, i) => html("th", { scope: "col", title: name }, short ? `${i + 1}.` : clipped(name, 14))))),
    html("tbody", {}, rows)));
}

function showScatter({ targets, total }) {
  const box = html("div");
  const choice = html("select", { change: () => redraw() }, options(targets.map(({ name }) => name)));
  if (targets.length > 1) byId("outcomes").append(html("div", { class: "controls" }, html("label", {}, "Target ", choice)));
  byId("outcomes").append(box);
  const redraw = responsive(box, (width) => {
    const { name, points } = targets[choice.value];
    const range = padded(extent(points.flat()));
    const { picture, x, y, guide } = axes(width, 300, { label: `True ${clipped(name, 30)}`, range }, { label: "Predicted", range });
    guide([range[0], range[0]], [range[1], range[1]]);
    picture.append(...points.map(([truth, said]) => svg("circle", { cx: x(truth), cy: y(said), r: 2.6, fill: "var(--c0)", opacity: 0.5 })));
    box.replaceChildren(picture);
    byId("outcomes-note").textContent =
      `${whole(points.length)} of ${whole(total)} test examples. Those on the dashed line are exactly right.`;
  });
}

function showLinkScores({ links, others }) {
  byId("outcomes-note").textContent = "The further the two lie apart, the better.";
  responsive(byId("outcomes"), (width) => byId("outcomes").replaceChildren(
    histogram(width, 250, [links, others], "Predicted probability of a link", "Share of pairs (%)"),
    seriesLegend(["Held-out links", "Pairs without a link"])));
}

function showOutcomes() {
  if (!data.outcomes) byId("outcomes-note").textContent = "There is nothing to compare with.";
  else ({ confusion: showConfusion, scatter: showScatter, links: showLinkScores })[data.outcomes.kind](data.outcomes);
}

function showCurves() {
  const { points, kept } = data.curves;  // epoch, training loss, validation loss and score
  byId("curves-note").textContent = points.length === 0 ? "This model's file does not say how its training went."
    : `The dashed line marks epoch ${whole(kept)}, whose weights the model has.`;
  const charts = [["Loss", [1, 2]], [`Validation ${data.metric}`, [3]]]
    .map(([label, columns]) => [label, columns.filter((c) => points.some((point) => point[c] != null))])
    .filter(([, columns]) => columns.length > 0);
  const boxes = charts.map(() => byId("curves").appendChild(html("div")));
  charts.forEach(([label, columns], i) => responsive(boxes[i], (width) => {
    const range = padded(extent(columns.flatMap((c) => points.map((point) => point[c]))));
    const { picture, x, y, guide } = axes(width, 230,
      { label: "Epoch", range: [0, Math.max(points.at(-1)[0], 1)], least: 1 }, { label, range });
    guide([kept, range[0]], [kept, range[1]]);
    for (const c of columns) {
      const line = points.filter((point) => point[c] != null).map((point) => `${x(point[0])},${y(point[c])}`);
      picture.append(svg("polyline", { class: "curve", points: line.join(" "), stroke: `var(--c${c === 1 ? 0 : 1})` }));
    }
    boxes[i].replaceChildren(picture, columns.length > 1 ? seriesLegend(["Training", "Validation"]) : "");
  }));
}

function showEntropy() {
  const heads = data.entropy.flatMap((own, layer) => own.map((one, head) => ({ ...one, layer, head })));
  const nameOf = ({ layer, head }) => `layer ${layer}, head ${head}`;
  const choice = byId("entropy-head");
  choice.append(...options(heads.map((one) => `${nameOf(one)} (mean ${number(one.mean)})`)));
  choice.addEventListener("change", responsive(byId("entropy-spread"), (width) => byId("entropy-spread").replaceChildren(
    histogram(width, 218, [heads[choice.value].histogram], "Entropy over uniform", "Share of nodes (%)"))));

  responsive(byId("entropy-means"), (width) => {
    const across = { label: "Attention layer, with a bar for each head", range: [-0.5, data.entropy.length - 0.5], least: 1 };
    const { picture, x, y, guide } = axes(width, 260, across, { label: "Mean entropy over uniform", range: [0, 1.08] });
    for (const one of heads.filter(({ mean }) => mean != null)) {
      const step = 0.8 / data.entropy[one.layer].length;
      picture.append(svg("rect", {
        x: x(one.layer - 0.4 + (one.head + 0.1) * step), y: y(one.mean), width: 0.8 * (x(step) - x(0)), height: y(0) - y(one.mean), fill: "var(--c0)",
      }, svg("title", {}, `${nameOf(one)}: ${number(one.mean)}`)));
    }
    guide([across.range[0], 1], [across.range[1], 1]);
    picture.append(svg("text", { x: x(across.range[1]), y: y(1) - 5, "text-anchor": "end" }, "uniform"));
    byId("entropy-means").replaceChildren(picture);
  });
}

