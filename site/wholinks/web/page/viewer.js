// The viewer: a page that opens whichever snapshot is chosen or dropped on it.

import { part } from "./draw.js";

export function isViewer() {
  return Boolean(document.getElementById("zip"));
}

/** @param {import("./python.js").Python} python @param {() => void} showAddress */
export function mountViewer(python, showAddress) {
  /** @param {File | undefined} file */
  function openZip(file) {
    if (!file) return;
    python.start();
    python.open(file);
    document.querySelector(".picker")?.classList.add("used");
    showAddress();
  }

  const picker = /** @type {HTMLInputElement} */ (part("zip"));
  picker.addEventListener("change", () => openZip(picker.files?.[0]));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    openZip(event.dataTransfer?.files[0]);
  });
  python.start();
}
