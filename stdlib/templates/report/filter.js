"use strict";
const [query, problems, found] = ["query", "problems", "found"].map((id) => document.getElementById(id));
const rows = [...document.querySelectorAll("[data-status]")];
let texts;

function filter() {
  const fold = (text) => text.normalize("NFC").toLowerCase();
  const words = fold(query.value).split(/\s+/).filter(Boolean);
  texts ??= rows.map((row) => fold(row.textContent));
  let shown = 0;
  rows.forEach((row, index) => {
    const hidden =
      (problems.checked && row.dataset.status === "passed") || !words.every((word) => texts[index].includes(word));
    if (row.hidden !== hidden) row.hidden = hidden;
    if (!hidden) shown += 1;
  });
  found.textContent = shown === rows.length ? "" : `Showing ${shown} of ${rows.length}`;
}

// A link must lead somewhere, even if the filter hides its row.
function reveal(id) {
  const row = document.getElementById(id);
  if (!row?.dataset.status) return;
  if (row.hidden) {
    query.value = "";
    problems.checked = false;
    filter();
  }
  row.querySelector("details")?.toggleAttribute("open", true);
}

query.addEventListener("input", filter);
problems.addEventListener("change", filter);
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash?.slice(1)));
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== query && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    query.focus();
  }
});

let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details:not([open])")];
  closed.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)));

document.querySelector("search").hidden = false;
reveal(location.hash.slice(1));
