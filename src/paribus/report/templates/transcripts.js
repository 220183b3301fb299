const dialog = document.querySelector("dialog");

// Marks the stretch of each line of a prompt that the prompt beside it lacks.
function markDifferences(element, other) {
  const words = (line) => line.match(/[\p{L}\p{M}\p{N}]+|[^]/gu) ?? [];
  const lines = element.textContent.split("\n");
  const theirs = other.split("\n");
  const known = new Set(theirs);
  const pieces = lines.flatMap((line, i) => {
    const ending = i < lines.length - 1 ? "\n" : "";
    if (known.has(line) || !line.trim()) return [line + ending];
    const [a, b] = [words(line), words(theirs[i] ?? "")];
    let [start, end] = [0, 0];
    while (start < a.length && a[start] === b[start]) start++;
    while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
    const mark = document.createElement("ins");
    mark.textContent = a.slice(start, a.length - end).join("");
    return [a.slice(0, start).join(""), mark, a.slice(a.length - end).join("") + ending];
  });
  element.replaceChildren(...pieces);
}

function showSet(set) {
  const cards = set.cards.map((id) => document.getElementById(`card-${id}`).content.firstElementChild.cloneNode(true));
  const prompts = cards.map((card) => [...card.querySelectorAll(".user .text, .system .text")]);
  const texts = prompts.map((own) => own.map((element) => element.textContent));
  const matched = set.labels.length > 1;
  cards.forEach((card, i) => {
    card.querySelector("header b").textContent = set.labels[i] ?? "";
    if (matched) prompts[i].forEach((element, j) => markDifferences(element, texts[i ? 0 : 1][j] ?? texts[i][j]));
  });
  const said = [set.estimate, set.note, matched && "What differs between the prompts is marked."];
  dialog.querySelector("header p").textContent = said.filter(Boolean).join(" ");
  dialog.querySelector(".cards").replaceChildren(...cards);
  // A long prompt scrolls in its own box, so bring what matters into it.
  for (const box of dialog.querySelectorAll(".text")) {
    box.scrollTop = (box.querySelector("mark, ins")?.offsetTop ?? 0) - box.clientHeight / 2;
  }
}

function openDrawer(button, key) {
  const { title, sets } = JSON.parse(button.nextElementSibling.textContent);
  const select = dialog.querySelector("select");
  dialog.querySelector("h2").textContent = title;
  select.replaceChildren(...sets.map((set) => new Option(set.label)));
  select.selectedIndex = Math.max(0, sets.findIndex((set) => (key === undefined ? set.effect : set.key === key)));
  select.onchange = () => showSet(sets[select.selectedIndex]);
  dialog.showModal();
  select.onchange();
}

for (const button of document.querySelectorAll("button.drawer")) button.onclick = () => openDrawer(button);
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
