// Zooms and pans a map that Python laid out, and lights the links of the site that is pointed at.

import { draw } from "./draw.js";

const NAME_PIXELS = 12;
const LARGEST_ZOOM = 5;
const ZOOM_STEP = 1.5;
// A press that moves further is a drag.
const DRAG_PIXELS = 5;
/** @type {Record<string, [number, number]>} */
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @typedef {{ link: SVGElement, x: number, y: number, radius: number, targets: Set<number> }} MapSite */

/** @param {Element} results */
export function mountMap(results) {
  const figure = results.querySelector(".map");
  if (figure instanceof HTMLElement) new MapView(figure).listen();
}

class MapView {
  /** Where each finger, or the mouse, is pressed. @type {Map<number, DOMPoint>} */
  pressed = new Map();
  dragged = 0;
  /** @type {MapSite | undefined} */
  lit;
  tapOnlyLights = false;
  /** 1 shows the whole map. */
  magnified = 1;

  /** @param {HTMLElement} figure */
  constructor(figure) {
    this.figure = figure;
    this.svg = /** @type {SVGSVGElement} */ (figure.querySelector("svg"));
    const { x, y, width, height } = this.svg.viewBox.baseVal;
    this.whole = new DOMRect(x, y, width, height);
    this.centre = new DOMPoint(x + width / 2, y + height / 2);
    /** @type {MapSite[]} */
    this.sites = this.all(".sites a").map((link) => {
      const [x, y, radius] = (link.dataset.place ?? "").split(" ").map(Number);
      return { link, x, y, radius, targets: new Set(link.dataset.targets?.match(/\d+/g)?.map(Number)) };
    });
  }

  /** @param {string} selector */
  all(selector) {
    return /** @type {SVGElement[]} */ ([...this.figure.querySelectorAll(selector)]);
  }

  /** @param {Event} event */
  siteOf({ target }) {
    return this.sites.find(({ link }) => link.contains(/** @type {Node} */ (target)));
  }

  listen() {
    const { svg, figure } = this;
    new ResizeObserver(() => this.show()).observe(svg);
    svg.addEventListener("pointerdown", (event) => this.onPress(event));
    svg.addEventListener("pointermove", (event) => this.onMove(event));
    svg.addEventListener("pointerup", ({ pointerId }) => this.pressed.delete(pointerId));
    svg.addEventListener("pointerleave", ({ pointerId, pointerType }) => {
      this.pressed.delete(pointerId);
      if (pointerType !== "touch") this.light(undefined);
    });
    svg.addEventListener("dragstart", (event) => event.preventDefault());
    svg.addEventListener("click", (event) => this.onClick(event));
    svg.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    figure.addEventListener("focusin", (event) => this.light(this.siteOf(event)));
    figure.addEventListener("focusout", () => this.light(undefined));
    figure.addEventListener("keydown", (event) => this.onKey(event));
    for (const button of this.all("[data-key]")) {
      button.addEventListener("click", () => this.zoomByKey(button.dataset.key));
    }
    this.show();
  }

  /** Pixels for one unit of the map. */
  get zoom() {
    const { width, height } = this.svg.getBoundingClientRect();
    return this.magnified * Math.min(width / this.whole.width, height / this.whole.height);
  }

  show() {
    const { whole, centre, magnified, svg, zoom } = this;
    if (!zoom) return;
    const [width, height] = [whole.width / magnified, whole.height / magnified];
    centre.x = Math.min(Math.max(centre.x, whole.left + width / 2), whole.right - width / 2);
    centre.y = Math.min(Math.max(centre.y, whole.top + height / 2), whole.bottom - height / 2);
    svg.setAttribute("viewBox", `${centre.x - width / 2} ${centre.y - height / 2} ${width} ${height}`);
    svg.style.setProperty("--pixel", `${1 / zoom}px`);
    svg.style.setProperty("--name", `${NAME_PIXELS / zoom}px`);
    // While the whole map shows, a finger on it still scrolls the page.
    svg.style.touchAction = magnified > 1 ? "none" : "pan-y";
    for (const names of this.all("[data-zoom]")) names.style.display = Number(names.dataset.zoom) <= zoom ? "" : "none";
  }

  /** @param {number} factor @param {DOMPoint} [onScreen] The point that stays where it is. */
  zoomBy(factor, onScreen) {
    const { centre, magnified } = this;
    const fixed = onScreen?.matrixTransform(this.svg.getScreenCTM()?.inverse()) ?? this.lit ?? centre;
    this.magnified = Math.max(1, magnified * Math.min(factor, LARGEST_ZOOM / this.zoom));
    const nearer = magnified / this.magnified;
    this.centre = new DOMPoint(fixed.x + (centre.x - fixed.x) * nearer, fixed.y + (centre.y - fixed.y) * nearer);
    this.show();
  }

  /** Gives whether the key is one that zooms. @param {string} [key] */
  zoomByKey(key = "") {
    const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[key];
    if (factor !== undefined) this.zoomBy(factor);
    return factor !== undefined;
  }

  /** A pinch on a touchpad comes as the wheel with Ctrl. @param {WheelEvent} event */
  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(1.01 ** -Math.max(-30, Math.min(30, event.deltaY)), new DOMPoint(event.clientX, event.clientY));
  }

  /** @param {PointerEvent} event */
  onPress(event) {
    if (event.button) return;
    if (!this.pressed.size) this.dragged = 0;
    this.pressed.set(event.pointerId, new DOMPoint(event.clientX, event.clientY));
    this.tapOnlyLights = event.pointerType === "touch" && this.siteOf(event) !== this.lit;
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const [before, now] = [this.pressed.get(event.pointerId), new DOMPoint(event.clientX, event.clientY)];
    if (!before) return this.light(this.siteOf(event));
    this.pressed.set(event.pointerId, now);
    this.dragged += distanceBetween(before, now);
    const other = [...this.pressed.values()].find((point) => point !== now);
    if (other) return this.zoomBy(distanceBetween(now, other) / distanceBetween(before, other) || 1, other);
    this.centre.x -= (now.x - before.x) / this.zoom;
    this.centre.y -= (now.y - before.y) / this.zoom;
    this.show();
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const isDrag = this.dragged > DRAG_PIXELS;
    // The Enter key clicks too, with no press before it.
    if (!event.detail || !(isDrag || this.tapOnlyLights)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!isDrag) this.light(this.siteOf(event));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [from, way] = [this.siteOf(event), ARROW_KEYS[event.key]];
    if (from && way) this.step(from, way);
    else if (event.key === "Escape") this.light(undefined);
    else if (!this.zoomByKey(event.key)) return;
    event.preventDefault();
  }

  /** Moves the focus to the nearest site that way. @param {MapSite} from @param {[number, number]} way */
  step(from, [across, down]) {
    /** @param {MapSite} site */
    const ahead = (site) => (site.x - from.x) * across + (site.y - from.y) * down;
    /** @param {MapSite} site */
    const detour = (site) => distanceBetween(from, site) ** 2 / ahead(site);
    const [next] = this.sites.filter((site) => ahead(site) > 0).sort((one, other) => detour(one) - detour(other));
    if (!next) return;
    next.link.focus({ preventScroll: true });
    this.centre = new DOMPoint(next.x, next.y);
    this.show();
  }

  /** @param {MapSite | undefined} site */
  light(site) {
    if (site === this.lit) return;
    this.lit = site;
    const node = site ? this.sites.indexOf(site) : -1;
    const counts = { mutual: 0, inbound: 0, outbound: 0 };
    /** @type {Tree[]} */
    const lines = [];
    const linked = this.sites.map((other, at) => {
      const [isIn, isOut] = [other.targets.has(node), site?.targets.has(at)];
      if (!site || !(isIn || isOut)) return other === site;
      const kind = isIn && isOut ? "mutual" : isIn ? "inbound" : "outbound";
      counts[kind]++;
      const d = (isIn ? arrowBetween(other, site) : "") + (isOut ? arrowBetween(site, other) : "");
      lines.push(["path", { class: kind, d }]);
      return true;
    });
    this.all(".lit-links")[0].replaceChildren(...lines.map((line) => draw(line, undefined, true)));
    for (const [at, { link }] of this.sites.entries()) link.classList.toggle("linked", linked[at]);
    for (const name of this.all("[data-node]")) name.classList.toggle("linked", linked[Number(name.dataset.node)]);
    this.svg.classList.toggle("lit", Boolean(site));
    /** @type {Tree[]} */
    const caption = [
      ["b", {}, site?.link.getAttribute("aria-label") ?? ""],
      ["span", { class: "inbound" }, `${counts.inbound} in`],
      ["span", { class: "outbound" }, `${counts.outbound} out`],
      ["span", { class: "mutual" }, `${counts.mutual} mutual`],
    ];
    this.all(".pointed")[0].replaceChildren(...(site ? caption.map((tree) => draw(tree)) : []));
  }
}

/** @param {{ x: number, y: number }} one @param {{ x: number, y: number }} other */
function distanceBetween(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}

/** The head is short of the end, where those of many links would be one blot.
 * @param {MapSite} from @param {MapSite} to */
function arrowBetween(from, to) {
  const length = distanceBetween(from, to);
  const [x, y] = [(from.x - to.x) / length, (from.y - to.y) / length];
  const gap = Math.max(to.radius + 2, length / 4);
  /** @param {number} side */
  const barb = (side) => `M${to.x + x * gap} ${to.y + y * gap}l${7 * x + side * y} ${7 * y - side * x}`;
  return `M${from.x} ${from.y}L${to.x} ${to.y}${barb(3.5)}${barb(-3.5)}`;
}
