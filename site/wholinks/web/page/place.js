// The visitor's place in a view: how far it is scrolled, and which control has the focus.

import { currentAnchor } from "./address.js";
import { part } from "./draw.js";

// Browsers limit how often history may be written.
const SCROLL_REST_MS = 100;
let scrollTimer = 0;

/** The browser would restore the position before the answer is drawn, when the page is too short for it. */
export function trackScroll() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => {
    clearTimeout(scrollTimer);
    scrollTimer = setTimeout(saveScroll, SCROLL_REST_MS);
  });
  addEventListener("popstate", () => clearTimeout(scrollTimer));
  addEventListener("beforeunload", saveScroll);
}

export function saveScroll() {
  const isDrawn = part("results").dataset.state !== "loading";
  if (isDrawn && (history.state?.scrolled ?? 0) !== scrollY) history.replaceState({ scrolled: scrollY }, "");
}

export function restoreScroll() {
  const anchor = history.state ? null : document.getElementById(currentAnchor());
  if (anchor) anchor.scrollIntoView();
  else scrollTo(0, history.state?.scrolled ?? 0);
}

/** The top of a new view, or as much further as its focused control needs. */
export function scrollToStart() {
  scrollTo(0, 0);
  part("results").querySelector(":focus")?.scrollIntoView({ block: "nearest" });
}

/** Gives a function that puts the host's row back where it is on the screen now, with the focus.
 * @param {string} host */
export function holdRow(host) {
  const opener = () => part("results").querySelector(`[data-host="${CSS.escape(host)}"] [aria-expanded]`);
  const top = opener()?.getBoundingClientRect().top ?? 0;
  return () => {
    const drawn = opener();
    if (!(drawn instanceof HTMLElement)) return;
    scrollBy(0, drawn.getBoundingClientRect().top - top);
    drawn.focus({ preventScroll: true });
    saveScroll();
  };
}

/** Draws a new answer. The focus stays on the same control if that is still there, so Enter on Next turns page after page.
 * @param {Node[]} content */
export function replaceResults(content) {
  const results = part("results");
  const focused = results.contains(document.activeElement) ? document.activeElement : null;
  results.replaceChildren(...content);
  if (!focused) return;
  /** @param {Element} control */
  const nameOf = (control) => control.getAttribute("name") ?? control.textContent;
  const same = [...results.querySelectorAll(":is(a, button, input, select, textarea):not(td *)")].find(
    (control) => nameOf(control) === nameOf(focused),
  );
  const choices = [
    results.querySelector("[aria-invalid]"),
    same,
    results.querySelector(".tabs [aria-current]"),
    results,
  ];
  // One that is folded away takes no focus.
  for (const choice of choices) {
    if (choice instanceof HTMLElement) choice.focus({ preventScroll: true });
    if (choice === document.activeElement) return;
  }
}
