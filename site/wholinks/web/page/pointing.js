// Reads ahead for the row under the pointer or the focus, so that a click finds its answer at hand.
// The worker holds this to a budget.

import { part } from "./draw.js";

// A pointer that only crosses a row is gone sooner.
const REST_MS = 40;

/** @param {import("./python.js").Python} python */
export function readAheadForRows(python) {
  /** @type {Element | null} */
  let pointedRow = null;
  let timer = 0;
  let cancelLast = () => {};

  /** @param {Element} row Or the link that opens it to its backlinks. */
  function readAheadFor(row) {
    const link = row instanceof HTMLAnchorElement ? row : row.querySelector("a");
    const address = link?.dataset.live ?? link?.getAttribute("href");
    if (!python.isUp || !address?.startsWith("?") || part("results").dataset.state === "loading") return;
    cancelLast();
    const { done, cancel } = python.ask("peek", address.slice(1));
    cancelLast = cancel;
    // A failure shows if the row is opened.
    done.catch(() => {});
  }

  // Not `pointerover`: a new answer that appears under a resting pointer was not pointed at.
  for (const kind of ["pointermove", "pointerdown", "focusin"]) {
    addEventListener(kind, ({ target }) => {
      const row = target instanceof Element ? target.closest("#results :is([data-host], a[aria-expanded])") : null;
      if (row === pointedRow) return;
      pointedRow = row;
      clearTimeout(timer);
      if (row) timer = setTimeout(() => row.isConnected && readAheadFor(row), REST_MS);
    });
  }
}
