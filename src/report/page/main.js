const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let redraw = () => {};

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light" : "Dark";
  redraw();
}

setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
showHeader();
showScores();
showOutcomes();
showCurves();
showEntropy();
redraw = showExplorer();
