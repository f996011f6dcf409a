// Citations and snippets have blanks for what only the browser knows: where the page is, and what day it is.

/** A file's folder means nothing to a reader, and is nobody's business. */
function page() {
  const { protocol, origin, pathname } = new URL(document.baseURI);
  return protocol === "file:" ? pathname.slice(pathname.lastIndexOf("/") + 1) : origin + pathname;
}

function site() {
  return new URL(".", document.baseURI).href;
}

function today() {
  const now = new Date();
  return [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => String(part).padStart(2, "0")).join("-");
}

/** @param {Element} within */
export function fillBlanks(within) {
  for (const blank of within.querySelectorAll("[data-fill]")) {
    const kind = /** @type {"page" | "site" | "today"} */ (blank.getAttribute("data-fill"));
    blank.textContent = { page, site, today }[kind]();
  }
}
