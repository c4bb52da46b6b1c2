// Making elements. Text only ever becomes text nodes, so nothing in the data is read as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat());
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const options = (names) => names.map((name, value) => html("option", { value }, name));
const linkButton = (text, click) => html("button", { type: "button", class: "link", click }, text);
const swatch = (colour) => html("span", { class: "swatch", style: `background:${colour}` });
const bar = (share, colour) =>
  html("span", { class: "bar", style: `background:linear-gradient(90deg,${colour} ${100 * share}%,var(--rule) 0)` });
const legendItem = (colour, text) => html("span", {}, swatch(colour), text);

/** The first cell of each row heads it. Columns whose numbers are in `texts` align left. */
function table(names, rows, texts = []) {
  const kind = (column) => ({ class: texts.includes(column) ? "text" : "" });
  const cell = (content, c) => (c === 0 ? html("th", { scope: "row" }, content) : html("td", kind(c), content));
  return html("table", {},
    html("thead", {}, html("tr", {}, names.map((name, c) => html("th", { scope: "col", ...kind(c) }, name)))),
    html("tbody", {}, rows.map((cells) => html("tr", {}, cells.map(cell)))));
}

const whole = (count) => count.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
function number(value, places = 3) {
  if (value == null) return "–";
  const size = Math.abs(value);
  return (size >= 1e7 || (size > 0 && size < 10 ** -places) ? value.toExponential(1)
    : value.toFixed(size >= 1000 ? 0 : places)).replace(/^-/, "−");
}
function clipped(text, length) {
  const letters = Array.from(text);
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (value != null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low > high ? [0, 1] : low === high ? [low - 0.5, high + 0.5] : [low, high];
}

