// One node's neighbourhood, or one whole graph, with its attention.

const ofGraphs = data.level === "graph";
const SCENE_HEIGHT = 350;

/** The chosen example's edges, with the attention of the chosen layer and head. */
function edgesInView(view) {
  const layer = Number(byId("layer").value);
  const first = 4 + data.entropy.slice(0, layer).flat().length;
  const head = Number(byId("head").value) - 1;  // the first choice is the mean
  return data.examples[view.chosen].edges.map((edge) => {
    const heads = edge.slice(first, first + data.entropy[layer].length);
    const units = head < 0 ? heads.reduce((sum, one) => sum + one) / heads.length : heads[head];
    return { sender: edge[0], receiver: edge[1], rollout: edge[2], change: edge[3], attention: units / data.attention_unit };
  }).sort((a, b) => b.attention - a.attention);
}

function predictionOf(one) {
  if (data.level === "link") return `${whole(one.value - 1)} ${data.hops === 1 ? "neighbours" : `within ${data.hops} hops`}`;
  const name = data.names[one.output];
  if (data.task === "regression") return `${data.outputs > 1 ? `${name} = ` : ""}${number(one.value)}`;
  const guess = `${name} (${percent(one.value)})`;
  if (data.task === "classes") return guess;
  return one.value > 0.5 ? `likeliest label ${guess}` : `no label; the likeliest is ${guess}`;
}

function verdictOf(one) {
  if (data.level === "link") {
    return `${predictionOf(one)}.${one.suggested ? ` Likeliest new ones: ${one.suggested.join(", ")}.` : ""}`;
  }
  const truth = { classes: () => data.names[one.truth], multi_label: () => (one.truth ? "present" : "absent"), regression: () => number(one.truth) };
  return `Predicted ${predictionOf(one)}.${"truth" in one ? ` True: ${truth[data.task]()}.` : ""}${
    "split" in one ? ` A ${["training", "validation", "test"][one.split]} ${data.level}.` : ""}`;
}

const widthOf = (edge, edges, most) => 0.6 + (most * edge.attention) / (edges[0].attention || 1);

/** The node in the middle, and its neighbours around it from the top, the strongest first. */
function drawNeighbourhood(view, edges, width, paint, choose) {
  const [cx, cy] = [width / 2, SCENE_HEIGHT / 2];
  const others = edges.filter(({ sender }) => sender !== view.chosen);
  const [rx, ry] = [Math.min(cx - 78, 170), cy - 30];
  const node = (i, x, y, r) => svg("circle", { class: "node", cx: x, cy: y, r, fill: paint(data.examples[i]), click: () => choose(i) },
    svg("title", {}, `${data.examples[i].id}: ${predictionOf(data.examples[i])}`));
  const spokes = others.map((edge, i) => {
    const angle = (2 * Math.PI * (i + 0.5)) / Math.max(others.length, 2);
    const [dx, dy] = [Math.sin(angle), -Math.cos(angle)];
    const [x, y] = [cx + rx * dx, cy + ry * dy];
    const named = others.length <= 16 || Math.abs(dx) > 0.35 || i === 0;
    return svg("g", {},
      svg("line", { class: "edge", x1: x, y1: y, x2: cx, y2: cy, "stroke-width": widthOf(edge, edges, 11) }, svg("title", {}, number(edge.attention))),
      node(edge.sender, x, y, others.length > 16 ? 8 : 10),
      named ? svg("text", { class: "name", x: x + 14 * dx, y: y + 18 * dy + 4, "text-anchor": dx > -0.01 ? "start" : "end" }, clipped(data.examples[edge.sender].id, width > 480 ? 14 : 9)) : "");
  });
  const loops = edges.filter(({ sender }) => sender === view.chosen).map((edge) =>
    svg("circle", { class: "edge", cx, cy: cy - 24, r: 17, "stroke-width": widthOf(edge, edges, 11) }, svg("title", {}, `itself: ${number(edge.attention)}`)));
  const middle = node(view.chosen, cx, cy, 15);
  middle.classList.add("picked");
  return [...spokes, ...loops, middle];
}

/** Each half of an edge shows what the node at that end takes from the other. */
function drawGraph(view, edges, width, pick) {
  const graph = data.examples[view.chosen];
  graph.places ??= layOut(graph.nodes.length, graph.edges);
  const ranges = [0, 1].map((axis) => extent(graph.places.map((place) => place[axis])));
  const scale = Math.min(70, ...[width, SCENE_HEIGHT].map((size, axis) => (size - 44) / (ranges[axis][1] - ranges[axis][0])));
  const places = graph.places.map((place) => [width, SCENE_HEIGHT].map((size, axis) =>
    size / 2 + scale * (place[axis] - (ranges[axis][0] + ranges[axis][1]) / 2)));
  const links = edges.filter(({ sender, receiver }) => sender !== receiver);
  const lines = links.map((edge) => {
    const [[x1, y1], [x2, y2]] = [places[edge.sender], places[edge.receiver]];
    const from = data.directed ? 0 : 0.5;
    return svg("line", { class: "edge", x1: x1 + from * (x2 - x1), y1: y1 + from * (y2 - y1), x2, y2, "stroke-width": widthOf(edge, links, Math.min(8, scale / 4)) },
      svg("title", {}, `${graph.nodes[edge.sender]} → ${graph.nodes[edge.receiver]}: ${number(edge.attention)}`));
  });
  const shares = new Map(edges.map(({ sender, rollout }) => [sender, rollout ?? 1 / places.length]));
  const circles = places.map(([cx, cy], i) => svg("circle", {
    class: i === view.picked ? "node picked" : "node", cx, cy, fill: "var(--c0)", click: () => pick(i),
    r: 2 + Math.min(7, scale / 5) * Math.min(2, Math.sqrt((shares.get(i) ?? 0) * places.length)),
  }, svg("title", {}, graph.nodes[i])));
  return [...lines, ...circles];
}

function edgeTable(view, edges, paint, go) {
  const MOST_ROWS = 15;
  const figures = (edge) => [
    [number(edge.attention), bar(edge.attention, "var(--c0)")],
    number(edge.rollout), (edge.change > 0 ? "+" : "") + number(edge.change)];
  const names = ["Attention", "Rollout", "Change if removed"];
  if (ofGraphs) {
    const { nodes } = data.examples[view.chosen];
    const rows = view.picked >= 0 ? edges.filter(({ receiver }) => receiver === view.picked)
      : edges.filter(({ sender, receiver }) => sender !== receiver)
        .sort((a, b) => Math.abs(b.change) - Math.abs(a.change)).slice(0, MOST_ROWS);
    const end = (i) => linkButton(nodes[i], () => go(i));
    return table(["From", "To", ...names], rows.map((edge) => [end(edge.sender), end(edge.receiver), ...figures(edge)]), [1]);
  }
  return table(["Neighbour", data.level === "link" ? "It has" : "Its prediction", ...names], edges.map((edge) => {
    const one = data.examples[edge.sender];
    const name = edge.sender === view.chosen ? `${one.id} (itself)` : one.edges ? linkButton(one.id, () => go(edge.sender)) : one.id;
    return [[swatch(paint(one)), name], predictionOf(one), ...figures(edge)];
  }), [1]);
}

function describeSample() {
  const { total, explored, explained, most_nodes: mostNodes } = data.sample;
  const things = ofGraphs ? "graphs" : "nodes";
  const flag = `flashgat explain ${ofGraphs ? "--graph" : "--node"} ID`;
  const sampled = ofGraphs ? `a random sample of ${whole(explored)} of the ${whole(total)} graphs, none of over ${mostNodes} nodes`
    : `a sample of ${whole(explored)} of the ${whole(total)} nodes, taken in random clumps, and their neighbours`;
  return `Each point is an embedding. Click one, or search. This page holds ${explored === total ? `all ${whole(total)} ${things}` : sampled}.${
    explained < explored ? ` Rollout and removals were worked out for ${whole(explained)} of them.` : ""}${
    explained < total ? ` For any other, run ${flag}.` : ""}`;
}

function setUpSearch(choose) {
  const search = byId("search");
  const matches = () => {
    const wanted = search.value.trim().toLowerCase();
    const found = data.examples.flatMap((one, i) => (wanted && one.edges && one.id.toLowerCase().includes(wanted) ? [i] : []));
    const rank = (i) => (data.examples[i].id === search.value ? 0 : data.examples[i].id.length);
    return found.sort((a, b) => rank(a) - rank(b)).slice(0, 6);
  };
  const label = (one) => clipped(one.id, 24) + (data.bipartite ? [" (start)", " (end)"][one.output] : "");
  byId("search-label").textContent = `Find a ${ofGraphs ? "graph" : "node"}`;
  search.addEventListener("input", () => {
    const buttons = matches().map((i) => linkButton(label(data.examples[i]), () => choose(i)));
    byId("matches").replaceChildren(...(buttons.length > 0 || !search.value ? buttons : ["None in this page has that in its id."]));
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && choose(matches()[0]));
}

/** Returns a function that draws it again. */
function showExplorer() {
  byId("sample").textContent = describeSample();
  byId("explorer").querySelector(".pair").hidden = data.examples.length === 0;
  if (data.examples.length === 0) return () => {};
  const view = { chosen: data.sample.first, picked: -1, trail: [] };
  const colouring = makeColouring();

  function choose(i, remember = true) {
    if (!data.examples[i]?.edges) return;
    if (remember && i !== view.chosen) view.trail.push(view.chosen);
    Object.assign(view, { chosen: i, picked: -1 });
    redrawMap();
    redrawScene();
  }
  function pick(i) {
    view.picked = view.picked === i ? -1 : i;
    redrawScene();
  }
  function fromTable(i) {  // its button is about to go, and the keyboard must not be left nowhere
    (ofGraphs ? pick : choose)(i);
    byId("chosen").focus();
  }
  function listHeads() {
    const before = byId("head").value;
    const heads = data.entropy[byId("layer").value];
    byId("head").replaceChildren(...options(["mean", ...heads.keys()].map(String)));
    byId("head").value = before && before <= heads.length ? before : 0;
  }
  byId("layer").append(...options([...data.entropy.keys()].map(String)));
  listHeads();

  const redrawMap = showMap(view, colouring, choose);
  const redrawScene = responsive(byId("scene"), (width) => {
    const one = data.examples[view.chosen];
    const edges = edgesInView(view);
    const paint = colouring.painter();
    byId("chosen").textContent = one.id;
    byId("verdict").textContent = verdictOf(one);
    byId("back").disabled = view.trail.length === 0;
    byId("scene").replaceChildren(svg("svg", { width, height: SCENE_HEIGHT, role: "img", "aria-label": "The edges of the table below" },
      ofGraphs ? drawGraph(view, edges, width, pick) : drawNeighbourhood(view, edges, width, paint, choose)));
    byId("scene-note").textContent = ofGraphs ? "Width is the attention paid by the nearer node, and size is rollout. Click a node for its edges."
      : `Width is attention. ${edges.length < one.degree ? `These are the strongest ${edges.length} of ${whole(one.degree)} edges.` : "Click a neighbour to go there."}`;
    byId("edges").replaceChildren(edgeTable(view, edges, paint, fromTable));
  });
  const measure = data.level === "link" ? "how far the embedding really moves, over its length,"
    : `the real change in the predicted ${data.task === "regression" ? "number" : "probability"}`;
  byId("edges-note").textContent = "Attention is not importance. Rollout follows it through all layers, and the last "
    + `column is ${measure} when the model runs again without that edge.`
    + (data.hops > 1 ? ` Here an edge is any pair within ${data.hops} hops, and only that pair is cut.` : "");
  byId("edges").classList.toggle("neighbours", !ofGraphs);
  byId("layer").addEventListener("change", listHeads);
  for (const id of ["layer", "head"]) byId(id).addEventListener("change", redrawScene);
  byId("back").addEventListener("click", () => {
    choose(view.trail.pop(), false);
    if (byId("back").disabled) byId("chosen").focus();
  });
  setUpSearch(choose);
  return () => [redrawMap(), redrawScene()];
}

