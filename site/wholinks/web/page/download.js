// Saves a whole list as a file. Python writes it piece by piece, and the browser may keep the pieces on disk.

import { part, size } from "./draw.js";

/** @type {WeakMap<HTMLElement, () => void>} */
const stoppers = new WeakMap();

/** A second press of the button stops the download.
 * @param {import("./python.js").Python} python @param {HTMLElement} button @param {string} query */
export async function download(python, button, query) {
  const stopRunning = stoppers.get(button);
  if (stopRunning) return stopRunning();
  const label = button.textContent;
  const note = part("cost");
  /** @type {Blob[]} */
  const pieces = [];
  let bytes = 0;
  const { done, cancel } = python.ask("export", `${query}&format=${button.dataset.export}`, (piece) => {
    pieces.push(piece);
    bytes += piece.size;
    button.textContent = `Stop (${size(bytes)})`;
  });
  const stop = () => {
    cancel();
    stoppers.delete(button);
    button.textContent = label;
  };
  stoppers.set(button, stop);
  button.textContent = "Stop";
  try {
    const { result } = await done;
    if (result.failure) throw new Error(result.failure);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(pieces));
    link.download = result.name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    note.textContent = `Saved ${result.name}, ${size(bytes)}. ${result.note}`;
  } catch (error) {
    note.textContent = `Nothing was saved. ${/** @type {Error} */ (error).message}`;
  }
  stop();
}
