// Sorting, filtering and the examples. Whatever comes from a corpus is only ever set as text.
"use strict";
const ROWS_ON_A_PAGE = 50;
const FEWEST_TO_FILTER = 12;
const LETTER = String.raw`[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}\p{N}]`;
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
  return sign * (typeof one === "number" ? (one > other) - (one < other) : collator.compare(one, other));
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

// Returns the items whose text has every word of a filter. If none has, the last word may be
// unfinished. Scripts that put no space between words, such as Chinese, match anywhere.
function matching(items, textOf, filter) {
  const words = filter.split(/\s+/).filter(Boolean);
  const withAll = (isLastOpen) => {
    const patterns = words.map((word, at) => {
      const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
      const isOpen = isLastOpen && at === words.length - 1 && !/\d$/.test(word);
      const before = new RegExp(`^${LETTER}`, "u").test(word) ? `(?<!${LETTER})` : "";
      const after = new RegExp(`${LETTER}$`, "u").test(word) && !isOpen ? `(?!${LETTER})` : "";
      return new RegExp(before + escaped + after, "iu");
    });
    return items.filter((item) => patterns.every((pattern) => pattern.test(textOf(item))));
  };
  const whole = withAll(false);
  return whole.length ? whole : withAll(true);
}

// The exact distance between two decimals of any length, or "" if either is none.
function distance(...texts) {
  const parts = texts.map((text) => /^(-?\d+)(?:\.(\d+))?$/.exec(text));
  if (parts.includes(null)) return "";
  const places = Math.max(...parts.map(([, , decimals = ""]) => decimals.length));
  const [one, other] = parts.map(([, whole, decimals = ""]) => BigInt(whole + decimals.padEnd(places, "0")));
  const digits = String(one > other ? one - other : other - one).padStart(places + 1, "0");
  const point = digits.length - places;
  return `${digits.slice(0, point)}.${digits.slice(point)}`.replace(/\.?0*$/, "");
}

// A line may then end at a fraction's slash or a sum's sign, and not within a number.
function breakable(text) {
  return text.split(/(?<=\d[/+*=-])/).flatMap((piece, at) => (at ? [element("wbr"), piece] : [piece]));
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
    const count = element("output");
    const textOf = (row) => [...row.cells].map((cell) => cell.textContent).join(" ");
    filter.addEventListener("input", () => {
      const kept = new Set(matching(rows, textOf, filter.value));
      for (const row of rows) row.hidden = !kept.has(row);
      count.value = kept.size ? `${kept.size} of ${rows.length} rows` : "No row matches.";
      if (!filter.value) count.value = "";
      markRepeats();
    });
    let tools = table.closest(".table")?.querySelector(".tools");
    if (!tools) table.before((tools = element("p", { className: "tools" })));
    tools.append(filter, count);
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

// Returns a function that shows the mistakes of the first of some cells that this page has.
function setUpExamples(browser) {
  const { set, model, which, words } = browser.querySelector("form").elements;
  const [earlier, later] = browser.querySelectorAll(".tools button");
  const table = browser.querySelector("table");
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  const status = browser.querySelector("[role=status]");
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
    const { guesses, replies } = data.models[model.selectedIndex];
    const written = guesses.map((guess, at) => replies[at] ?? guess);
    columns = [data.texts, data.answers, written, guesses.map((guess, at) => distance(guess, data.answers[at]))];
    searched = data.texts.map((text, at) => `${text} ${data.answers[at]} ${written[at]}`);
    chooseRows();
  }

  function chooseRows() {
    const { guesses, right } = data.models[model.selectedIndex];
    const isWanted = (at) => guesses[at] !== null && (!which.value || right[at] === which.value);
    rows = matching([...guesses.keys()].filter(isWanted), (at) => searched[at], words.value);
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
    const none = words.value.trim() ? "No example matches" : "None";
    const range = shown.length ? `${count(first + 1)} to ${count(first + shown.length)} of ${count(rows.length)}` : none;
    const wrong = `of which this model gets ${count(data.models[model.selectedIndex].mistakes)} wrong`;
    const part = data.texts.length < data.of ? ` This page has ${count(data.texts.length)} of the ${count(data.of)} examples, ${wrong}.` : "";
    status.textContent = `${range}, at the first seed.${part} ${data.credit && `${data.credit}.`}`;
    earlier.disabled = first === 0;
    later.disabled = first + ROWS_ON_A_PAGE >= rows.length;
    remember();
  }

  function rowOf(at) {
    const { guesses, replies, right } = data.models[model.selectedIndex];
    const row = element("tr");
    for (const column of columns) row.appendChild(element("td", { dir: "auto" })).append(...breakable(column[at]));
    const [text, ...others] = row.cells;
    others.forEach((cell, column) => (cell.dataset.heading = headings[column + 1]));
    const pieces = columns[0][at].split(/(\[MASK\])/);
    text.replaceChildren(...pieces.flatMap((piece, odd) => (odd % 2 ? element("mark", { textContent: piece }) : breakable(piece))));
    const reply = row.cells[2];
    reply.classList.toggle("wrong", right[at] === "0");
    if (replies[at]) reply.append(element("small", { textContent: guesses[at] ? ` read as ${guesses[at]}` : " no answer was read" }));
    else reply.textContent ||= "no answer";
    return row;
  }

  // What is shown belongs to the entry in the history, so that going back shows it again.
  function remember() {
    const { key } = data.models[model.selectedIndex];
    history.replaceState({ set: set.selectedIndex, key, which: which.value, words: words.value, first }, "");
  }

  function show(state) {
    [set.selectedIndex, which.value, words.value] = [state.set, state.which, state.words];
    chooseSet(state.key);
    showFrom(state.first);
  }

  function showMistakes(keys) {
    const cells = [...set.options].map((option) => JSON.parse(option.dataset.cells));
    const key = keys.find((each) => cells.flat().includes(each));
    if (key) show({ set: cells.findIndex((each) => each.includes(key)), key, which: "0", words: "", first: 0 });
    return Boolean(key);
  }

  if (stored.length) {
    set.addEventListener("change", () => chooseSet());
    model.addEventListener("change", chooseModel);
    for (const control of [which, words]) control.addEventListener("input", chooseRows);
    browser.addEventListener("submit", (event) => event.preventDefault());
    earlier.addEventListener("click", () => showFrom(first - ROWS_ON_A_PAGE));
    later.addEventListener("click", () => showFrom(first + ROWS_ON_A_PAGE));
    sortOnClick(table, (...chosen) => ((order = chosen), chooseRows()));
    addEventListener("popstate", ({ state }) => (state ? show(state) : remember()));
    if (history.state?.set < stored.length) show(history.state);
    else if (!showMistakes([new URLSearchParams(location.hash.slice(1)).get("cell")])) chooseSet();
  }
  return showMistakes;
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
  for (const link of document.querySelectorAll("a[data-cell]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      history.pushState(history.state, "", link.hash);
      const { cell, more = "[]" } = link.dataset;
      document.querySelector("#elsewhere a").href = `${browser.dataset.elsewhere}#${new URLSearchParams({ cell })}`;
      const isQuoted = showMistakes([cell, ...JSON.parse(more)]);
      document.getElementById("unquoted").textContent = isQuoted ? "" : `This page may quote no example of ${link.textContent} on that test set.`;
      document.getElementById("examples").scrollIntoView();
    });
  }
}
