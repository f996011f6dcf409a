// The address is the one source of the view: nothing that the page remembers decides what it shows.

// Servers refuse long URLs, but never see what follows a #.
const LONGEST_QUERY = 2000;
// Some hosts serve a page without its `.html`.
const PRE_RENDERED = /^(host|domain)s\/\d\/links-to-([\w.-]+?)(?:\.html)?$/;

/** The question that the address stands for. A pre-rendered page's is in its path, whatever a tracker has added. */
export function currentQuery() {
  if (location.hash.startsWith("#?")) return location.hash.slice(2);
  const folder = new URL(".", document.baseURI).pathname;
  const [, level, host] = location.pathname.slice(folder.length).match(PRE_RENDERED) ?? [];
  if (host) return `host=${host}&view=in${level === "domain" ? "&level=domain" : ""}`;
  return location.search.slice(1);
}

/** The id that the address points at, if any. */
export function currentAnchor() {
  return location.hash.startsWith("#?") ? "" : location.hash.slice(1);
}

/** @param {string} query @param {boolean} [isNewPlace] */
export function setQuery(query, isNewPlace) {
  if (query === currentQuery()) return;
  const url = new URL(document.baseURI);
  const isLong = query.length > LONGEST_QUERY;
  url.search = isLong ? "" : query;
  if (isLong) url.hash = `?${query}`;
  else url.hash = isNewPlace ? "" : currentAnchor();
  if (isNewPlace) history.pushState(null, "", url);
  else history.replaceState(history.state, "", url);
}

/** The page's `<base>` would send a link to an anchor to the front page. @param {string} id */
export function goToAnchor(id) {
  if (!location.hash.startsWith("#?")) location.hash = id;
  const target = document.getElementById(id);
  target?.scrollIntoView();
  target?.focus();
}
