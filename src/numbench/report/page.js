// Sorting, filtering and the examples. Whatever comes from a corpus is only ever set as text.
"use strict";
const ROWS_ON_A_PAGE = 50;
const FEWEST_TO_FILTER = 12;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

// The number that a cell begins with, or else its text.
function sortKey(text) {
  const number = /^<?(-?\d[\d,]*(\.\d+)?(e[+-]?\d+)?)( |$)/.exec(text);
  return number ? Number(number[1].replaceAll(",", "")) : text;
}

// Numbers come before text, and text before nothing, whichever way a column is sorted.
function compare(one, other, sign) {
  const kind = (key) => (typeof key === "number" ? 0 : key ? 1 : 2);
  if (kind(one) !== kind(other)) return kind(one) - kind(other);
  return sign * (typeof one === "number" ? one - other : collator.compare(one, other));
}

// A heading's first click sorts upwards, its second downwards, and its third not at all.
function sortOnClick(table, sort) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    heading.replaceChildren(element("button", { type: "button", textContent: heading.textContent }));
    heading.addEventListener("click", () => {
      const next = { null: "ascending", ascending: "descending" }[heading.ariaSort] ?? null;
      for (const each of headings) each.ariaSort = each === heading ? next : null;
      sort(column, { ascending: 1, descending: -1 }[next] ?? 0);
    });
  });
}

function holdsAll(text, filter) {
  return filter.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

function setUpTable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const markRepeats = () => {
    let last;
    for (const row of [...body.rows].filter((each) => !each.hidden)) {
      row.classList.toggle("again", row.cells[0].textContent === last);
      last = row.cells[0].textContent;
    }
  };
  sortOnClick(table, (column, sign) => {
    const keys = new Map(rows.map((row) => [row, sortKey(row.cells[column].textContent)]));
    body.append(...(sign ? [...rows].sort((a, b) => compare(keys.get(a), keys.get(b), sign)) : rows));
    markRepeats();
  });
  if (rows.length >= FEWEST_TO_FILTER) {
    const filter = element("input", { type: "search", placeholder: "Filter the rows", ariaLabel: "Filter the rows" });
    filter.addEventListener("input", () => {
      for (const row of rows) {
        const text = [...row.cells].map((cell) => cell.textContent).join(" ");
        row.hidden = !holdsAll(text.toLowerCase(), filter.value);
      }
      markRepeats();
    });
    let tools = table.closest(".table")?.querySelector(".tools");
    if (!tools) table.before((tools = element("p", { className: "tools" })));
    tools.append(filter);
  }
  const first = table.tHead.rows[0].cells[0];
  new ResizeObserver(() => table.style.setProperty("--first", `${first.offsetWidth}px`)).observe(first);
}

function openLarge(image) {
  const dialog = element("dialog");
  dialog.append(image.cloneNode());
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

// Returns a function that shows a cell's mistakes, and tells whether this page has them.
function setUpExamples(browser) {
  const { set, model, which, words } = browser.querySelector("form").elements;
  const [earlier, later] = browser.querySelectorAll(".tools button");
  const table = browser.querySelector("table");
  const stored = browser.querySelectorAll("script");
  let data, searched, columns, rows, first, order = [0, 0];

  function chooseSet(key) {
    data = JSON.parse(stored[set.selectedIndex].textContent);
    const before = model.value;
    model.replaceChildren(...data.models.map((each) => new Option(each.name)));
    const same = data.models.findIndex((each) => (key ? each.key === key : each.name === before));
    model.selectedIndex = Math.max(same, 0);
    chooseModel();
  }

  function chooseModel() {
    const { guesses } = data.models[model.selectedIndex];
    const number = (text) => (/^-?[\d.]+$/.test(text) ? Number(text) : NaN);
    const distance = (at) => Number(Math.abs(number(guesses[at]) - number(data.answers[at])).toPrecision(12));
    const distances = guesses.map((_, at) => (Number.isNaN(distance(at)) ? "" : String(distance(at))));
    columns = [data.texts, data.answers, guesses, distances];
    searched = data.texts.map((text, at) => `${text} ${data.answers[at]} ${guesses[at]}`.toLowerCase());
    chooseRows();
  }

  function chooseRows() {
    const { guesses, right } = data.models[model.selectedIndex];
    const isWanted = (at) => guesses[at] !== null && (!which.value || right[at] === which.value);
    rows = [...guesses.keys()].filter((at) => isWanted(at) && holdsAll(searched[at], words.value));
    const [column, sign] = order;
    if (sign) {
      const keys = columns[column].map((text) => (column ? sortKey(text ?? "") : text));
      rows.sort((a, b) => compare(keys[a], keys[b], sign));
    }
    showFrom(0);
  }

  function showFrom(start) {
    first = start;
    const shown = rows.slice(first, first + ROWS_ON_A_PAGE);
    table.tBodies[0].replaceChildren(...shown.map(rowOf));
    const count = (number) => number.toLocaleString("en");
    const range = shown.length ? `${count(first + 1)} to ${count(first + shown.length)} of ${count(rows.length)}` : "None";
    const part = data.texts.length < data.of ? ` This page has ${count(data.texts.length)} of the ${count(data.of)} examples.` : "";
    browser.querySelector("[role=status]").textContent = `${range}, at the first seed.${part} ${data.credit && `${data.credit}.`}`;
    earlier.disabled = first === 0;
    later.disabled = first + ROWS_ON_A_PAGE >= rows.length;
  }

  function rowOf(at) {
    const row = element("tr");
    row.append(...columns.map((column) => element("td", { textContent: column[at], dir: "auto" })));
    const [text, , guess] = row.cells;
    const pieces = columns[0][at].split(/(\[MASK\])/);
    text.replaceChildren(...pieces.map((piece, odd) => (odd % 2 ? element("mark", { textContent: piece }) : piece)));
    guess.classList.toggle("wrong", data.models[model.selectedIndex].right[at] === "0");
    guess.textContent ||= "no answer";
    return row;
  }

  if (stored.length) {
    set.addEventListener("change", () => chooseSet());
    model.addEventListener("change", chooseModel);
    for (const control of [which, words]) control.addEventListener("input", chooseRows);
    browser.addEventListener("submit", (event) => event.preventDefault());
    earlier.addEventListener("click", () => showFrom(first - ROWS_ON_A_PAGE));
    later.addEventListener("click", () => showFrom(first + ROWS_ON_A_PAGE));
    sortOnClick(table, (...chosen) => ((order = chosen), chooseRows()));
    chooseSet();
  }
  return (key) => {
    const found = [...set.options].findIndex((option) => JSON.parse(option.dataset.cells).includes(key));
    if (found < 0) return false;
    [set.selectedIndex, which.value, words.value] = [found, "0", ""];
    chooseSet(key);
    return true;
  };
}

document.querySelectorAll("table.sortable").forEach(setUpTable);
for (const image of document.querySelectorAll("figure img")) image.addEventListener("click", () => openLarge(image));
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});

const browser = document.getElementById("browser");
if (browser) {
  const showMistakes = setUpExamples(browser);
  showMistakes(new URLSearchParams(location.hash.slice(1)).get("cell"));
  for (const link of document.querySelectorAll("a[data-cell]")) {
    link.addEventListener("click", () => {
      const { cell } = link.dataset;
      document.querySelector("#elsewhere a").href = `${browser.dataset.elsewhere}#${new URLSearchParams({ cell })}`;
      browser.hidden = !showMistakes(cell);
    });
  }
}
