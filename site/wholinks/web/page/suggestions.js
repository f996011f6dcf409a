// The list under the search field: an ARIA combobox.

import { draw } from "./draw.js";

export class Suggestions {
  /** @type {Suggestion[]} */
  #options = [];
  #active = -1;
  /** Options that arrive late must not open a list that was closed. */
  #isClosed = false;
  #field;
  #list;

  /** @param {HTMLInputElement} field @param {HTMLElement} list @param {(host: string) => void} onHighlight */
  constructor(field, list, onHighlight) {
    this.#field = field;
    this.#list = list;
    field.addEventListener("blur", () => this.close());
    field.addEventListener("input", () => {
      this.#isClosed = false;
    });
    field.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: this.#options.length }[event.key];
      if (step && !event.isComposing) {
        event.preventDefault();
        // One place more than there are options: the typed text.
        this.#highlight(((this.#active + 1 + step) % (this.#options.length + 1)) - 1);
        if (this.chosen) onHighlight(this.chosen);
      } else if (event.key === "Escape") {
        this.close();
      }
    });
    // The field keeps the focus, or the list would close before the click.
    list.addEventListener("mousedown", (event) => event.preventDefault());
    list.addEventListener("click", (event) => {
      this.#highlight([...list.children].findIndex((option) => option.contains(/** @type {Node} */ (event.target))));
      field.form?.requestSubmit();
    });
  }

  /** @returns {string | undefined} */
  get chosen() {
    return this.#options[this.#active]?.host;
  }

  /** It stays closed until more is typed. */
  close() {
    this.show([]);
    this.#isClosed = true;
  }

  /** @param {Suggestion[]} options */
  show(options) {
    if (this.#isClosed) return;
    const chosen = this.chosen;
    this.#options = options;
    this.#list.replaceChildren(
      ...options.map(({ label }, place) => draw(["li", { id: `suggestion-${place}`, role: "option" }, label])),
    );
    this.#list.hidden = options.length === 0;
    this.#field.setAttribute("aria-expanded", String(options.length > 0));
    this.#highlight(options.findIndex(({ host }) => host === chosen));
  }

  forgetChoice() {
    this.#highlight(-1);
  }

  /** @param {number} place */
  #highlight(place) {
    this.#active = place;
    for (const [other, option] of [...this.#list.children].entries()) {
      option.setAttribute("aria-selected", String(other === place));
    }
    if (place < 0) this.#field.removeAttribute("aria-activedescendant");
    else this.#field.setAttribute("aria-activedescendant", `suggestion-${place}`);
  }
}
