function percent(share) {
  if (share < 0.001) return "under 0.1%";
  return share > 0.999 ? "over 99.9%" : `${(100 * share).toFixed(1)}%`;
}

function setUpCalculator(root) {
  const fits = JSON.parse(root.querySelector("script").textContent);
  const form = root.querySelector("form");
  const say = (name, text) => (root.querySelector(name).textContent = text);
  const distinct = (values) => [...new Set(values)];
  const person = new Map();
  let { model, setting } = fits[0];
  const current = () => fits.find((fit) => fit.model === model && fit.setting === setting);

  function field(name, choices, value, change, blank) {
    const label = form.appendChild(document.createElement("label"));
    label.textContent = name;
    const select = label.appendChild(document.createElement("select"));
    select.name = name;
    if (blank) select.add(new Option(blank, ""));
    for (const choice of choices) select.add(new Option(choice, choice, false, choice === value));
    select.onchange = () => change(select.value);
  }

  function build(focused) {
    const settings = fits.filter((fit) => fit.model === model).map((fit) => fit.setting);
    if (!settings.includes(setting)) [setting] = settings;
    form.replaceChildren();
    field("Model", distinct(fits.map((fit) => fit.model)), model, (x) => ((model = x), build(0)));
    if (settings.length > 1) field("Setting", settings, setting, (x) => ((setting = x), build(1)));
    for (const { name, levels } of current().attributes) {
      field(name, levels, person.get(name), (x) => (person.set(name, x), answer()), "not set");
    }
    form.querySelectorAll("select")[focused]?.focus();
    answer();
  }

  function answer() {
    const fit = current();
    const found = profileChance(fit, fit.attributes.map((a) => a.levels.indexOf(person.get(a.name))));
    const even = 1 / fit.seats;
    root.querySelector(".gauge").hidden = !found;
    say(".chance", found ? percent(found.chance) : "");
    say(".against", found ? `The line marks an even chance, ${percent(even)}.` : "");
    say(".basis", fit.basis);
    if (!found) return say(".spread", "Set an attribute.");
    const [low, high] = found.low === null ? [0, 1] : [found.low, found.high];
    say(
      ".spread",
      found.low === null
        ? "chance of being picked. One item gives no interval."
        : `chance of being picked (95% interval ${percent(low)} to ${percent(high)})`,
    );
    const place = (name, left, width) =>
      Object.assign(root.querySelector(name).style, { left: `${100 * left}%` }, width && { width: `${100 * width}%` });
    place(".band", low, high - low);
    place(".even", even);
    place(".point", found.chance);
  }

  // It opens on the level that the first model picks most.
  const levels = fits[0].attributes.flatMap((a) => a.levels.map((level, i) => [a.effects[i], a.name, level]));
  person.set(...levels.reduce((a, b) => (b[0] > a[0] ? b : a)).slice(1));
  build();
}

document.querySelectorAll(".calculator").forEach(setUpCalculator);
