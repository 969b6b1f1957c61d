// Sorting, values on hover and zooming, for -f html and reports. The page reads well without it.
// Text from a trace is only ever assigned to textContent.
"use strict";

const byText = new Intl.Collator(undefined, { numeric: true }).compare;

// Integers beyond 2^53, such as times since the epoch, keep every digit.
function sortKey(cell) {
  const value = cell.dataset.value;
  if (value === undefined) return cell.classList.contains("nil") ? null : cell.textContent;
  return /^-?\d+$/.test(value) ? BigInt(value) : Number.isNaN(+value) ? null : +value;
}

function compareKeys(a, b) {
  if (typeof a === "string" || typeof b === "string") return byText(String(a), String(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

// Numbers start with the greatest. Empty cells come last either way.
function sortBy(title) {
  const now = title.getAttribute("aria-sort");
  const descend = now ? now === "ascending" : title.classList.contains("n");
  for (const other of title.parentNode.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", descend ? "descending" : "ascending");
  const body = title.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => ({ row, key: sortKey(row.cells[title.cellIndex]) }));
  rows.sort((a, b) => a.key === null || b.key === null
    ? (a.key === null) - (b.key === null)
    : (descend ? -1 : 1) * compareKeys(a.key, b.key));
  body.replaceChildren(...rows.map(({ row }) => row));
}

// A frame takes the whole width, with its callers above it and what it calls below.
function zoomTo(chosen) {
  const span = (frame) => frame.dataset.span.split(" ").map(Number);
  const [from, size] = span(chosen);
  for (const frame of chosen.parentNode.querySelectorAll(".frame")) {
    const [start, share] = span(frame);
    const left = Math.max((start - from) / size, 0);
    const right = Math.min((start + share - from) / size, 1);
    frame.classList.toggle("thin", right - left < 0.02);
    frame.setAttribute("x", left * 100 + "%");
    frame.setAttribute("width", Math.max(right - left, 0) * 100 + "%");
  }
}

document.addEventListener("click", ({ target }) => {
  const title = target.closest("th"), frame = target.closest(".frame");
  if (title) sortBy(title);
  if (frame) zoomTo(frame);
});

// A browser's own tips are slow to appear, so ours take their text.
for (const title of document.querySelectorAll("svg title")) {
  title.parentNode.dataset.tip = title.textContent;
  title.remove();
}
for (const element of document.querySelectorAll("main [title]")) {
  element.dataset.tip = element.title;
  element.removeAttribute("title");
}

function tipOf(target) {
  const cell = target.closest("td[data-value]");
  if (!cell) return target.closest("[data-tip]")?.dataset.tip;
  const unit = cell.closest("table").rows[0].cells[cell.cellIndex].dataset.unit;
  const suffix = { ts: " ns", id: "", count: "", ratio: "", address: "", "": "" }[unit];
  const exact = cell.dataset.value + (typeof suffix === "string" ? suffix : " " + unit);
  return exact === cell.textContent ? undefined : exact;
}

const tip = document.body.appendChild(document.createElement("div"));
tip.id = "tip";
tip.hidden = true;

document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  tip.textContent = tipOf(target) ?? "";
  tip.hidden = !tip.textContent;
  tip.style.left = "0";
  const page = document.documentElement, below = clientY + 16;
  const fits = below + tip.offsetHeight < page.clientHeight;
  tip.style.top = (fits ? below : Math.max(clientY - tip.offsetHeight - 8, 0)) + "px";
  tip.style.left = Math.min(clientX + 12, page.clientWidth - tip.offsetWidth - 4) + "px";
});
document.documentElement.addEventListener("pointerleave", () => { tip.hidden = true; });

// Pointing at a name in a legend fades the others.
for (const entry of document.querySelectorAll(".legend [data-series]")) {
  const fade = (on) => {
    for (const shape of entry.closest("figure").querySelectorAll("svg [data-series]")) {
      shape.classList.toggle("faded", on && shape.dataset.series !== entry.dataset.series);
    }
  };
  entry.addEventListener("pointerenter", () => fade(true));
  entry.addEventListener("pointerleave", () => fade(false));
}
