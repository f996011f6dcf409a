// The page's end of the worker in which Python runs.

import { relay } from "./relay.js";

/** @typedef {{ result: any, cost: Cost }} Done */
/** @typedef {{ resolve(done: Done): void, reject(error: Error): void, onPiece?(piece: string): void }} Waiting */

const WORKER_PATIENCE_MS = 20_000;

const NETWORK_DOWN = "The network is down, or the site's host does not answer.";

/** The files that an HTML snapshot holds, as base64. @param {Document} page @returns {Record<string, string>} */
export function embeddedFiles(page) {
  const blocks = [...page.querySelectorAll("script[data-file]")];
  return Object.fromEntries(blocks.map((block) => [block.getAttribute("data-file"), block.textContent]));
}

/** A worker's error has no cause, so its script is asked for once more. @param {string} script */
async function whyNotLoaded(script) {
  const options = { signal: AbortSignal.timeout(WORKER_PATIENCE_MS) };
  const reply = await fetch(script, { ...options, cache: "reload" }).catch(() => undefined);
  if (!reply) return NETWORK_DOWN;
  if (reply.status === 429 || reply.status >= 500) return `The host is busy or failing (status ${reply.status}).`;
  const type = reply.headers.get("content-type") ?? "";
  if (!reply.ok || type.includes("html")) {
    return `Its script ${script} is missing. If the site has just been rebuilt, reload the page.`;
  }
  if (!type.includes("script")) return `The host does not serve ${script} as JavaScript.`;
  return `Its script ${script} did not load: the connection broke, or the file is damaged.`;
}

export class Python {
  isUp = false;
  /** @type {Worker | undefined} */
  #worker;
  /** @type {Error | undefined} */
  #failure;
  /** @type {Map<number, Waiting>} */
  #waiting = new Map();
  /** @type {Snapshot | undefined} */
  #snapshot;
  #isForbidden = false;
  #lastId = 0;
  #timer = 0;
  #onProgress;

  /** @param {(fraction: number) => void} onProgress */
  constructor(onProgress) {
    this.#onProgress = onProgress;
    addEventListener("securitypolicyviolation", ({ blockedURI }) => {
      this.#isForbidden ||= blockedURI.endsWith("/worker.js");
    });
  }

  /** Does nothing while a worker runs. After a failure it tries again. */
  start() {
    if (this.#worker) return;
    this.#failure = undefined;
    const { runtime } = document.documentElement.dataset;
    if (runtime && location.protocol === "file:") {
      this.#fail(
        "It was opened from disk, where browsers do not let it read its data. Run “wholinks serve” on its folder, " +
          "or make a file that opens by double-click with “wholinks pack FOLDER -o graph.html”.",
      );
    } else if (typeof WebAssembly !== "object" || typeof DecompressionStream !== "function") {
      this.#fail("This browser is too old, or has WebAssembly turned off. Turn it on, or try another browser.");
    } else if (runtime) {
      const folder = new URL(runtime, document.baseURI).href;
      const site = new URL(".", document.baseURI).href;
      this.#launch(`${folder}worker.js`, { runtime: folder, site, python: relay(`${folder}python.bin`) });
    } else {
      const embedded = embeddedFiles(document);
      const isViewer = document.getElementById("zip") !== null;
      // From file://, Chromium refuses a module worker at a blob: URL and takes one at a data: URL.
      this.#launch(`data:text/javascript;base64,${embedded["runtime/worker.js"]}`, { embedded, isViewer });
      if (this.#snapshot) this.open(this.#snapshot);
    }
  }

  /** @param {Job} job @param {string} text @param {(piece: string) => void} [onPiece] */
  ask(job, text, onPiece) {
    const id = ++this.#lastId;
    /** @type {Promise<Done>} */
    const done = new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#waiting.set(id, { resolve, reject, onPiece });
      this.#send({ id, job, text });
    });
    const cancel = () => this.#waiting.delete(id) && this.#send({ cancel: id });
    return { done, cancel };
  }

  /** @param {Snapshot} snapshot */
  open(snapshot) {
    this.#snapshot = snapshot;
    this.#send({ snapshot: { name: snapshot.name, embedded: snapshot.embedded } });
  }

  /** @param {ToWorker} message */
  #send(message) {
    this.#worker?.postMessage(message);
  }

  /** @param {string} script @param {Start} start */
  #launch(script, start) {
    const forbidden = `The host's content security policy blocks its script ${script}.`;
    const damaged = "The file is cut short or damaged: its runtime is incomplete. Download it again.";
    try {
      this.#worker = new Worker(script, { type: "module" });
    } catch {
      return this.#fail(start.runtime ? forbidden : damaged);
    }
    this.#worker.onerror = async (event) => {
      if (this.isUp) return this.#fail(`Python stopped: ${event.message}`);
      if (!start.runtime) return this.#fail(damaged);
      clearTimeout(this.#timer);
      const cause = await whyNotLoaded(script);
      this.#fail(this.#isForbidden ? forbidden : cause);
    };
    this.#worker.onmessage = (event) => this.#receive(event.data);
    this.#timer = setTimeout(() => this.#fail(`The host timed out before it sent ${script}.`), WORKER_PATIENCE_MS);
    this.#onProgress(0);
    this.#worker.postMessage({ start }, start.python ? [start.python] : []);
  }

  /** @param {FromWorker} message */
  #receive(message) {
    clearTimeout(this.#timer);
    if ("fatal" in message) return this.#fail(message.fatal);
    if ("slice" in message) return void this.#readZip(message.slice, message.port);
    if ("progress" in message) {
      this.isUp = message.progress === 1;
      return this.#onProgress(message.progress);
    }
    const waiting = this.#waiting.get(message.id);
    if ("piece" in message) return waiting?.onPiece?.(message.piece);
    this.#waiting.delete(message.id);
    if ("failure" in message) waiting?.reject(new Error(message.failure));
    else waiting?.resolve({ result: JSON.parse(message.json), cost: message.cost });
  }

  /** @param {[number, number]} slice @param {MessagePort} port */
  async #readZip(slice, port) {
    const part = this.#snapshot?.zip?.slice(...slice);
    port.postMessage(await part?.arrayBuffer().catch(() => null));
  }

  /** @param {string} cause */
  #fail(cause) {
    clearTimeout(this.#timer);
    this.#worker?.terminate();
    this.#worker = undefined;
    this.isUp = false;
    this.#failure = new Error(cause);
    this.#onProgress(1);
    for (const { reject } of this.#waiting.values()) reject(this.#failure);
    this.#waiting.clear();
  }
}
