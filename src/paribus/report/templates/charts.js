// `ast` interprets Vega's expressions, as the page allows no code to be made from text.
const EMBED = { renderer: "svg", actions: false, ast: true, mode: "vega-lite" };
const charts = [...document.querySelectorAll(".chart")];
const views = new Map();
const specOf = (chart) => JSON.parse(chart.nextElementSibling.textContent);

async function draw(chart) {
  const spec = specOf(chart);
  // The page prints one key for all of a figure's panels.
  spec.config.legend.disable = !spec.usermeta?.gradient;
  views.get(chart)?.finalize();
  const drawn = await vegaEmbed(chart, { ...spec, width: chart.clientWidth }, EMBED);
  views.set(chart, drawn);
  const drawer = chart.closest(".figure").querySelector("button.drawer");
  const setOf = (item) => item?.datum?.set;
  drawn.view.addEventListener("click", (_, item) => setOf(item) >= 0 && openDrawer(drawer, setOf(item)));
  drawn.view.addEventListener("pointermove", (_, item) => chart.classList.toggle("opens", setOf(item) >= 0));
}

// Every chart is drawn, so that the page prints whole, but the nearest goes first.
const waiting = new Set();
async function drawAll() {
  const busy = waiting.size > 0;
  charts.forEach((chart) => waiting.add(chart));
  if (busy) return;
  document.body.ariaBusy = "true";
  while (waiting.size) {
    const away = (chart) => Math.abs(chart.getBoundingClientRect().top - innerHeight / 3);
    const nearest = [...waiting].reduce((a, b) => (away(b) < away(a) ? b : a));
    await draw(nearest).catch(console.error);
    await new Promise((resume) => setTimeout(resume));
    waiting.delete(nearest);
  }
  document.body.ariaBusy = "false";
}

async function save(figure, kind) {
  const text = figure.closest(".figure").querySelector("h3").textContent;
  const subtitle = figure.querySelector("figcaption span").textContent;
  const spec = { ...specOf(figure.querySelector(".chart")), width: 640, padding: 12, title: { text, subtitle } };
  const drawn = await vegaEmbed(document.createElement("div"), spec, EMBED);
  const link = document.createElement("a");
  link.href = await drawn.view.toImageURL(kind, kind === "png" ? 2 : 1);
  link.download = `${`${text} ${subtitle}`.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "chart"}.${kind}`;
  link.click();
  drawn.finalize();
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.onclick = () => save(button.closest("figure"), button.dataset.save);
}

let drawnAt = innerWidth;
let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => innerWidth !== drawnAt && ((drawnAt = innerWidth), drawAll()), 250);
});
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.printed:not([open])");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
drawAll();
