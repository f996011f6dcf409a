// Gets the bytes that the reader asks for. What a reply means, and whether to try again, is the reader's to decide.

/** @typedef {[file: string, offset: number, length: number | null, most: number, fresh: boolean, delay: number, timeout: number]} Read */
/** @typedef {{ status: number, pieces: Uint8Array[], headers?: Record<string, string>, failure?: string }} Reply */

const SHOWN_HEADERS = ["content-encoding", "content-range", "retry-after"];
const NO_REPLY =
  "the network is down, or the host or one that it redirects to sends no CORS header (Access-Control-Allow-Origin)";

// A request may wait its turn in the browser's queue, so none counts as stalled while others still move.
let lastActivity = 0;

/** A fetch that fails with a TimeoutError once nothing has arrived for `seconds`.
 * @param {string} url @param {RequestInit} options @param {number} seconds
 * @param {MessagePort} [relay] The page is fetching it already. */
export async function fetchWatched(url, options, seconds, relay) {
  const stopper = new AbortController();
  const watch = () => {
    const left = lastActivity + seconds * 1000 - performance.now();
    if (left > 0) timer = setTimeout(watch, left);
    else stopper.abort(new DOMException("timed out", "TimeoutError"));
  };
  let timer = setTimeout(watch, seconds * 1000);
  /** @template T @param {Promise<T>} step */
  const watched = (step) =>
    step.catch((error) => {
      clearTimeout(timer);
      throw stopper.signal.reason ?? error;
    });
  const { signal } = stopper;
  const response = relay ? relayed(relay, signal) : await watched(fetch(url, { ...options, signal }));
  const body = response.body?.getReader();
  return {
    response,
    /** The next piece of the body, or nothing at its end. */
    async next() {
      const piece = body && (await watched(body.read())).value;
      lastActivity = performance.now();
      if (!piece) clearTimeout(timer);
      return piece;
    },
    stop() {
      clearTimeout(timer);
      stopper.abort();
    },
  };
}

/** @param {MessagePort} port @param {AbortSignal} signal */
function relayed(port, signal) {
  const body = new ReadableStream({
    start(stream) {
      port.onmessage = ({ data }) => {
        if (data === true) stream.close();
        else if (data) stream.enqueue(data);
        else stream.error(new Error("The page's download failed."));
      };
      signal.onabort = () => {
        port.onmessage = null;
        port.postMessage("stop");
        stream.error(signal.reason);
      };
    },
  });
  return new Response(body);
}

/** @param {Read} read @returns {Promise<Reply>} */
export async function readFromHost([url, offset, length, most, fresh, delay, timeout]) {
  if (delay) await new Promise((resolve) => setTimeout(resolve, delay * 1000));
  /** @type {RequestInit} */
  const options =
    length === null
      ? { cache: fresh ? "reload" : "default" }
      : // With any other cache mode, Chromium sends the ranges of one file one at a time.
        { cache: "no-store", headers: { Range: `bytes=${offset}-${offset + length - 1}` } };
  try {
    const { response, next, stop } = await fetchWatched(url, options, timeout);
    const pieces = [];
    let size = 0;
    for (let piece = await next(); piece; piece = await next()) {
      pieces.push(piece);
      size += piece.length;
      if (size > most) {
        stop();
        break;
      }
    }
    const headers = Object.fromEntries([...response.headers].filter(([name]) => SHOWN_HEADERS.includes(name)));
    return { status: response.status, pieces, headers };
  } catch (error) {
    const timedOut = /** @type {Error} */ (error).name === "TimeoutError";
    return { status: 0, pieces: [], failure: timedOut ? "timed out" : NO_REPLY };
  }
}

/** The page reads the ZIP, since WebKit lets this worker read no file. @param {Read} read @returns {Promise<Reply>} */
export async function readFromZip([, offset, length, most]) {
  const { port1, port2 } = new MessageChannel();
  postMessage({ slice: [offset, offset + (length ?? most)], port: port2 }, { transfer: [port2] });
  const { data } = await new Promise((resolve) => {
    port1.onmessage = resolve;
  });
  port1.close();
  if (!data) return { status: 0, pieces: [], failure: "the file was moved or changed after it was opened" };
  return { status: 206, pieces: [new Uint8Array(data)] };
}

/** @typedef {Record<string, string | Uint8Array<ArrayBuffer>>} Embedded */

/** A file that the HTML holds as base64, which is decoded once. @param {Embedded} embedded @param {string} name */
export function embeddedFile(embedded, name) {
  if (!Object.hasOwn(embedded, name)) return undefined;
  const held = embedded[name];
  const file = typeof held === "string" ? fromBase64(held) : held;
  embedded[name] = file;
  return file;
}

/** @param {string} text */
function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

/** @param {Embedded} embedded @param {Read} read @returns {Reply} */
export function readFromPage(embedded, [name, offset, length]) {
  try {
    const file = embeddedFile(embedded, name);
    if (file) return { status: 206, pieces: [file.subarray(offset, length === null ? undefined : offset + length)] };
  } catch {}
  return { status: 0, pieces: [], failure: "this HTML file is cut short or damaged there" };
}
