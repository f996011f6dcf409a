// Saves a whole list as a file. Python writes it piece by piece, and the browser may keep the pieces on disk.

import { part, size } from "./draw.js";
import { clearFailure, failure, showFailure } from "./failures.js";

// Until then, another press is the second half of a double click.
const STOPPABLE_AFTER_MS = 700;

/** What the next press of a button does in the place of a download. @type {WeakMap<HTMLElement, () => void>} */
const nextPress = new WeakMap();

/** The button of a long download stops it.
 * @param {import("./python.js").Python} python @param {HTMLElement} button @param {string} query
 * @param {() => Promise<void>} showAgain For a site that was rebuilt, so that the page agrees with the file. */
export async function download(python, button, query, showAgain) {
  const instead = nextPress.get(button);
  if (instead) return instead();
  const label = button.textContent;
  /** @type {Blob[]} */
  const pieces = [];
  let bytes = 0;
  let isRunning = true;
  let isStoppable = false;
  const showProgress = () => {
    if (isStoppable) button.textContent = bytes ? `Stop (${size(bytes)})` : "Stop";
  };
  const { done, cancel } = python.ask("export", `${query}&format=${button.dataset.export}`, (text) => {
    const piece = new Blob([text]);
    pieces.push(piece);
    bytes += piece.size;
    showProgress();
  });
  const end = () => {
    cancel();
    isRunning = false;
    if (isStoppable) nextPress.delete(button);
    button.textContent = label;
  };
  nextPress.set(button, () => isStoppable && end());
  setTimeout(() => {
    isStoppable = isRunning;
    if (isRunning) showProgress();
    else nextPress.delete(button);
  }, STOPPABLE_AFTER_MS);
  clearFailure();
  try {
    const { result } = await done;
    if (!result.failure) save(new Blob(pieces), result.name);
    end();
    if (result.rebuilt && button.isConnected) await showAgain();
    if (result.failure) throw new Error(result.failure);
    part("cost").textContent = `Saved ${result.name}, ${size(bytes)}. ${result.note}`;
  } catch (error) {
    end();
    showFailure(failure("Nothing was saved", /** @type {Error} */ (error).message));
  }
}

/** @param {Blob} content @param {string} name */
function save(content, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
