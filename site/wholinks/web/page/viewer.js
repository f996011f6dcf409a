// The viewer: a page that opens whichever snapshot is chosen or dropped on it.

import { draw, part } from "./draw.js";
import { failure, showFailure } from "./failures.js";
import { embeddedFiles } from "./python.js";

/** @typedef {{ title: string, creator: string, license: string }} About */

export function isViewer() {
  return Boolean(document.getElementById("zip"));
}

/** @param {import("./python.js").Python} python
 * @param {(afresh: boolean) => void} showView Shows the front page if `afresh`, and otherwise what the address says. */
export function mountViewer(python, showView) {
  /** @type {Snapshot | undefined} */
  let opened;
  let choices = 0;

  /** @param {File | undefined} file */
  async function open(file) {
    if (!file) return;
    const choice = ++choices;
    const results = part("results");
    results.dataset.state = "loading";
    try {
      const snapshot = await snapshotIn(file);
      if (choice !== choices) return;
      python.start();
      python.open(snapshot);
      const { result } = await python.ask("about", "").done;
      if (choice !== choices) return;
      if (result.failure) throw new Error(result.failure);
      nameSnapshot(file.name, result);
      // An address that the viewer was opened at is meant for its first snapshot, and for no later one.
      showView(opened !== undefined);
      opened = snapshot;
    } catch (error) {
      if (choice !== choices) return;
      if (opened) python.open(opened);
      else results.replaceChildren();
      showFailure(failure(`${file.name} cannot be opened`, /** @type {Error} */ (error).message));
      results.dataset.state = "error";
    }
  }

  const picker = /** @type {HTMLInputElement} */ (part("zip"));
  picker.addEventListener("change", () => {
    open(picker.files?.[0]);
    // Otherwise the same file could not be chosen twice running.
    picker.value = "";
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    open(event.dataTransfer?.files[0]);
  });
  python.start();
}

/** A ZIP is read in parts, as questions need them. An HTML file is parsed whole, and nothing in it runs.
 * @param {File} file @returns {Promise<Snapshot>} */
async function snapshotIn(file) {
  if (!(await file.slice(0, 64).text()).trimStart().startsWith("<")) return { name: file.name, zip: file };
  const embedded = embeddedFiles(new DOMParser().parseFromString(await file.text(), "text/html"));
  if (!Object.hasOwn(embedded, "wholinks.json")) {
    throw new Error("It is a web page with no graph in it, or a snapshot that is cut short.");
  }
  return { name: file.name, embedded };
}

/** @param {string} name @param {About} about */
function nameSnapshot(name, { title, creator, license }) {
  const facts = [name, creator && `Published by ${creator}`, license && `Licence: ${license}`];
  part("snapshot").replaceChildren(
    draw(["strong", {}, title]),
    draw(["p", { class: "quiet" }, facts.filter(Boolean).join(" · ")]),
  );
  part("choose").textContent = "Open another";
  part("picker").classList.add("used");
}
