// Asking, and recent queries. Those stay in this browser: the server keeps none.

import { streamAnswer } from "./answers.js";
import { useStorage } from "./site.js";

const KEPT = 6;
const form = document.querySelector("#search");
const recent = document.querySelector("#recent");
const ask = document.querySelector("#ask");
const card = document.querySelector("#answer");
const { q } = form.elements;
const { person } = form.dataset;

const readQueries = () => useStorage((kept) => JSON.parse(kept.getItem("queries"))[person]) ?? [];

function saveQueries(list) {
  useStorage((kept) => kept.setItem("queries", JSON.stringify({ [person]: list.slice(0, KEPT) })));
  for (const old of recent.querySelectorAll("[data-query]")) old.remove();
  for (const query of readQueries()) {
    const chip = Object.assign(document.createElement("button"), { className: "chip", textContent: query });
    chip.dataset.query = query;
    recent.lastElementChild.before(chip);
  }
  recent.hidden = !readQueries().length;
}

function saveQuery() {
  const query = q.value.trim();
  if (query) saveQueries([query, ...readQueries().filter((other) => other !== query)]);
}

// An answer belongs to the words and filters that it was asked with.
function dropAnswer() {
  card.hidden = true;
  card.replaceChildren();
}
form.addEventListener("input", dropAnswer);

recent.addEventListener("click", ({ target: { dataset } }) => {
  if ("clear" in dataset) saveQueries([]);
  if (!dataset.query) return;
  q.value = dataset.query;
  dropAnswer();
  q.focus();
  form.requestSubmit();
});

async function askQuestion(fields) {
  if (!q.value.trim()) return q.focus();
  card.replaceChildren(document.querySelector("#waiting").content.cloneNode(true));
  card.hidden = false;
  saveQuery();
  await streamAnswer(ask.dataset.address, { ...Object.fromEntries(new FormData(form)), ...fields }, card.querySelector("[data-answer]"));
}

ask.addEventListener("click", () => askQuestion({}));
document.querySelector("#deep").addEventListener("click", () => askQuestion({ deep: "on" }));

form.addEventListener("submit", saveQuery);
addEventListener("pagehide", saveQuery);
saveQueries(readQueries());
