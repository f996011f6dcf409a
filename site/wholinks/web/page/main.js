// The page: turns clicks, keys and URLs into questions for Python, and shows the newest answer.

import { currentQuery, goToAnchor, setQuery } from "./address.js";
import { fillBlanks } from "./blanks.js";
import { download } from "./download.js";
import { draw, part, size } from "./draw.js";
import { failureNotice, showIfFailure } from "./failures.js";
import { mountMap } from "./map.js";
import { holdRow, replaceResults, restoreScroll, saveScroll, scrollToStart, trackScroll } from "./place.js";
import { readAheadForRows } from "./pointing.js";
import { Python } from "./python.js";
import { Suggestions } from "./suggestions.js";
import { isViewer, mountViewer } from "./viewer.js";

const root = document.documentElement;
const isSite = "runtime" in root.dataset;

let progress = 1;
const python = new Python((fraction) => {
  progress = fraction;
  showProgress();
});
let cancelView = () => {};
let cancelSuggestions = () => {};
/** @type {Map<string, ReturnType<Python["ask"]>>} */
let readingAhead = new Map();
let typings = 0;
let isTyping = false;
/** @type {Suggestions} */
let suggestions;
/** @type {Promise<Record<string, string>> | undefined} */
let readyPages;

const searchField = () => /** @type {HTMLInputElement} */ (part("q"));

function showProgress() {
  const bar = /** @type {HTMLProgressElement | null} */ (document.getElementById("progress"));
  if (!bar) return;
  bar.value = Math.max(progress, 0.03);
  bar.hidden = progress === 1;
}

/** @param {string} query @param {boolean} [isNewPlace] @param {string} [row] The host whose row is opened or closed. */
async function show(query, isNewPlace, row) {
  const began = performance.now();
  const typingsBefore = typings;
  const results = part("results");
  cancelView();
  python.start();
  let hasGlanced = false;
  /** @param {View} view */
  const present = (view) => {
    const returnToRow = row ? holdRow(row) : null;
    replaceResults(view.content.map((tree) => draw(tree)));
    fillBlanks(results);
    mountMap(results);
    Object.assign(results.dataset, { query: view.query, kept: view.kept });
    results.removeAttribute("aria-busy");
    if (typings === typingsBefore) searchField().value = view.field;
    setQuery(view.query, isNewPlace);
    document.title = view.title;
    if (returnToRow) returnToRow();
    else if (isNewPlace && !hasGlanced) scrollToStart();
  };
  // A view that takes long may send a first glance ahead.
  const { done, cancel } = python.ask("view", query, (glance) => {
    present(JSON.parse(glance));
    hasGlanced = true;
    part("cost").textContent = "Reading on.";
  });
  cancelView = cancel;
  if (isNewPlace) saveScroll();
  results.dataset.state = "loading";
  results.setAttribute("aria-busy", "true");
  if (!python.isUp) part("cost").textContent = isSite ? "Starting. A first visit loads about 4.3 MB." : "Starting.";
  /** @type {View} */
  let view;
  let cost;
  try {
    ({ result: view, cost } = await done);
  } catch (error) {
    const content = [failureNotice(/** @type {Error} */ (error).message, query)];
    view = { state: "error", title: document.title, query, field: searchField().value, kept: "", content };
  }
  if ((isNewPlace || hasGlanced) && showIfFailure(view)) return;
  present(view);
  results.dataset.state = view.state;
  part("cost").textContent = cost ? costLine(cost, performance.now() - began) : "";
  part("spoken").textContent = view.title;
  if (!isNewPlace) restoreScroll();
}

/** @param {Cost} cost @param {number} milliseconds */
function costLine({ bytes, requests }, milliseconds) {
  // Not toLocaleString, whose first call would hold up the first answer.
  const time = `${Math.round(milliseconds)} ms`;
  if (!requests) return `0 bytes, 0 requests, ${time}: all that it needed was here already.`;
  return `${size(bytes)}, ${requests} ${requests === 1 ? "request" : "requests"}, ${time}.`;
}

/** Starts Python, and gets the list of pages that can answer in the meantime. */
function wake() {
  python.start();
  if (!isSite || location.protocol === "file:") return;
  readyPages ??= fetch(new URL("pages.json", document.baseURI), { signal: AbortSignal.timeout(2000) })
    .then((reply) => reply.json())
    .catch(() => ({}));
}

/** @param {string} text */
function typedQuery(text) {
  return [text && new URLSearchParams({ q: text }), part("results").dataset.kept].filter(Boolean).join("&");
}

/** @param {string} text */
async function search(text) {
  typings++;
  isTyping = false;
  suggestions.close();
  readAhead([]);
  wake();
  // A phone's keyboard would hide the answer.
  if (matchMedia("(pointer: coarse)").matches) searchField().blur();
  show(typedQuery(text), true);
  if (python.isUp || part("results").dataset.kept) return;
  const asked = cancelView;
  const page = (await readyPages)?.[text.toLowerCase()];
  const isStillWanted = !python.isUp && asked === cancelView;
  if (typeof page === "string" && isStillWanted) location.assign(new URL(page, document.baseURI));
}

/** Reads the answers for these hosts, and drops those begun for others. Gives the hosts that exist.
 * @param {string[]} hosts @returns {Promise<Suggestion[]>} */
async function readAhead(hosts) {
  const before = readingAhead;
  readingAhead = new Map(hosts.map(typedQuery).map((query) => [query, before.get(query) ?? python.ask("warm", query)]));
  for (const [query, { cancel }] of before) if (!readingAhead.has(query)) cancel();
  const found = await Promise.all([...readingAhead.values()].map(({ done }) => done.catch(ignore)));
  return found.map((job) => job?.result).filter(Boolean);
}

async function suggest() {
  const typing = ++typings;
  isTyping = true;
  const isCurrent = () => typing === typings && document.activeElement === searchField();
  suggestions.forgetChoice();
  wake();
  cancelSuggestions();
  const { done, cancel } = python.ask("suggest", typedQuery(searchField().value.trim()));
  cancelSuggestions = cancel;
  /** @type {{ options: Suggestion[], guesses: string[] }} */
  const { options, guesses } = (await done).result;
  if (!isCurrent()) return;
  suggestions.show(options);
  const further = (await readAhead(guesses)).filter(({ host }) => !options.some((option) => option.host === host));
  if (isCurrent() && further.length) suggestions.show([...options, ...further]);
}

/** A failure to look ahead shows when the question is really asked. */
function ignore() {}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {Element} */ (event.target);
  const button = /** @type {HTMLElement | null} */ (target.closest("[data-export]"));
  if (button) {
    python.start();
    download(python, button, part("results").dataset.query ?? currentQuery(), () => show(currentQuery()));
  }
  const link = target.closest("a");
  if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  // A link to a pre-rendered page also names its question.
  const address = (python.isUp && link.dataset.live) || link.getAttribute("href");
  if (address?.startsWith("?")) {
    event.preventDefault();
    const row = link.hasAttribute("aria-expanded") ? link.closest("tr")?.dataset.host : undefined;
    show(address.slice(1), true, row);
  } else if (address?.startsWith("#")) {
    event.preventDefault();
    saveScroll();
    goToAnchor(address.slice(1));
  }
}

/** Back, Forward, or a move to an anchor, which needs no new answer. */
function onAddressChange() {
  const { state, query = root.dataset.query } = part("results").dataset;
  if (state === "ready" && query === currentQuery()) restoreScroll();
  else show(currentQuery());
}

/** `/` selects the search field's text, unless it is part of what is being typed. @param {KeyboardEvent} event */
function onSlash(event) {
  const target = /** @type {Element} */ (event.target);
  const isText = target === searchField() ? isTyping : target.matches("input, textarea, select");
  if (event.key !== "/" || isText) return;
  event.preventDefault();
  searchField().focus();
  searchField().select();
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.id === "search") {
    event.preventDefault();
    search(suggestions.chosen ?? searchField().value.trim());
  } else if (part("results").contains(form)) {
    event.preventDefault();
    show(String(new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]))), true);
  }
}

function mount() {
  document.getElementById("unscripted")?.remove();
  const field = searchField();
  suggestions = new Suggestions(field, part("suggestions"), (host) => readAhead([host]));
  field.addEventListener("input", () => suggest().catch(ignore));
  field.addEventListener("focus", () => field.select());
  trackScroll();
  addEventListener("click", onClick);
  addEventListener("submit", onSubmit);
  addEventListener("popstate", onAddressChange);
  // Back from a pre-rendered page, to one that was left in the middle of a search.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted && part("results").dataset.state === "loading") show(currentQuery());
  });
  for (const touch of ["pointerdown", "keydown"]) addEventListener(touch, wake, { once: true });
  addEventListener("keydown", onSlash);
  readAheadForRows(python);
  if (isViewer()) {
    mountViewer(python, (afresh) => show(afresh ? "" : currentQuery(), afresh));
  } else if (root.classList.contains("asked")) {
    part("results").replaceChildren();
    show(currentQuery());
  } else {
    fillBlanks(part("results"));
    restoreScroll();
  }
  root.classList.remove("asked");
  showProgress();
}

// This runs in the head, before anything is painted, so a question never shows the front page first.
const base = document.querySelector("base");
base?.setAttribute("href", base.href);
root.classList.add("scripted");
if (!isSite || location.protocol === "file:" || currentQuery() !== (root.dataset.query ?? "")) {
  root.classList.add("asked");
  if (isSite) python.start();
}
addEventListener("DOMContentLoaded", mount);
