// A failure is said above the answer that was on the page, which stays as it was, at its address.

import { draw, part } from "./draw.js";

/** @param {string} heading @param {string} cause @param {Tree[]} more @returns {Tree} */
export function failure(heading, cause, ...more) {
  return ["div", { class: "notice error failure", role: "alert" }, ["h1", {}, heading], ["p", {}, cause], ...more];
}

/** For a failure that Python cannot report, because it does not run. @param {string} cause @param {string} query */
export function failureNotice(cause, query) {
  return failure("This page cannot answer", cause, ["p", {}, ["a", { href: `?${query}` }, "Try again"]]);
}

export function clearFailure() {
  part("results").querySelector(".failure")?.remove();
}

/** @param {Tree} tree */
export function showFailure(tree) {
  clearFailure();
  const notice = /** @type {Element} */ (draw(tree));
  const results = part("results");
  if (results.firstChild) notice.append(draw(["p", {}, "What you were looking at is still below."]));
  results.prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
}

/** Shows a view that holds only a failure, and says whether it was one. @param {View} view */
export function showIfFailure({ content: [first] }) {
  if (typeof first !== "object" || !first[1].class?.includes("failure")) return false;
  showFailure(first);
  part("results").dataset.state = "error";
  part("results").removeAttribute("aria-busy");
  part("cost").textContent = "";
  return true;
}
