"use strict";
const query = /** @type {HTMLInputElement} */ (document.getElementById("query"));
const problems = /** @type {HTMLInputElement} */ (document.getElementById("problems"));
const found = /** @type {HTMLElement} */ (document.getElementById("found"));
const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-status]")]);
/** @type {string[]} */
let texts;

/** @param {string} text */
function fold(text) {
  return text.normalize("NFC").toLowerCase();
}

function filter() {
  const words = fold(query.value).split(/\s+/).filter(Boolean);
  texts ??= rows.map((row) => fold(row.textContent ?? ""));
  let shown = 0;
  rows.forEach((row, index) => {
    const hidden =
      (problems.checked && row.dataset.status === "passed") || !words.every((word) => texts[index].includes(word));
    if (row.hidden !== hidden) row.hidden = hidden;
    if (!hidden) shown += 1;
  });
  found.textContent = shown === rows.length ? "" : `Showing ${shown} of ${rows.length}`;
}

/**
 * A link must lead somewhere, even if the filter hides its row.
 * @param {string} id
 */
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
addEventListener("click", ({ target }) => {
  if (target instanceof Element) reveal(target.closest("a")?.hash?.slice(1) ?? "");
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== query && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    query.focus();
  }
});

/** @type {HTMLDetailsElement[]} */
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details")].filter((details) => !details.open);
  folded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)));

document.querySelector("search")?.removeAttribute("hidden");
reveal(location.hash.slice(1));
