// Turns Python's element trees into elements. Text never passes through a parser, so it stays text.

/** @param {Tree} tree @param {string[]} [values] Those of a row, where the tree is its pattern.
 * @param {boolean} [inPicture] @returns {Node} */
export function draw(tree, values, inPicture) {
  /** @param {string} text */
  const filled = (text) => (values ? text.replace(/\{(\d)\}/g, (_, place) => values[place]) : text);
  if (typeof tree === "string") return document.createTextNode(filled(tree));
  if (tree[0] === "each") {
    const [, , pattern, rows] = /** @type {Each} */ (tree);
    const fragment = document.createDocumentFragment();
    for (const row of rows) fragment.appendChild(draw(pattern, row, inPicture));
    return fragment;
  }
  const [tag, attributes, ...children] = /** @type {Branch} */ (tree);
  const isSvg = inPicture || tag === "svg";
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const name in attributes) element.setAttribute(name, filled(attributes[name]));
  for (const child of children) element.appendChild(draw(child, values, isSvg));
  return element;
}

/** An element that every page has. @param {string} id */
export function part(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page's template lacks #${id}.`);
  return element;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1e3) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
