// The worker: runs Python's jobs side by side, and serves each the bytes that it asks for.

import { readFromHost, readFromPage, readFromZip } from "./bytes.js";
import { startPython } from "./runtime.js";

/** @typedef {import("./bytes.js").Read} Read */
/** @typedef {import("./bytes.js").Reply} Reply */

const MANIFEST = "wholinks.json";
const LARGEST_EARLY_FILE = 64 << 20;
const EARLY_STALL_SECONDS = 5;
const MOST_OPEN_READS = 256;
/** What reading ahead for rows may spend between one view and the next. @type {Cost} */
const PEEK_BUDGET = { bytes: 512_000, requests: 200 };

/** @type {(read: Read) => Reply | Promise<Reply>} */
let readFromSource = readFromHost;
/** @type {Promise<any>} */
let bridge;
/** Whole files that were asked for while Python started. @type {Map<string, Promise<Reply>>} */
const early = new Map();
/** A question rides on the reads that typing began. @type {Map<string, Promise<Reply>>} */
const inFlight = new Map();
/** @type {Set<number>} */
const running = new Set();
/** @type {Map<string, Cost>} */
const costsAhead = new Map();
/** @type {Cost} */
let peeked = { bytes: 0, requests: 0 };

/** @param {FromWorker} message */
const tell = (message) => postMessage(message);

/** Only a head start: whatever is wrong with these files, the reader finds it. @param {string} site */
async function fetchBootData(site) {
  /** @param {string} url @param {boolean} fresh */
  const get = (url, fresh) => {
    const reply = readFromHost([url, 0, null, LARGEST_EARLY_FILE, fresh, 0, EARLY_STALL_SECONDS]);
    early.set(url, reply);
    return reply;
  };
  const { pieces } = await get(site + MANIFEST, true);
  const manifest = JSON.parse(new TextDecoder().decode(joined(pieces)));
  for (const name of manifest.releases[0].boot) get((manifest.data_url || site) + name, false);
}

/** @param {Uint8Array[]} pieces */
function joined(pieces) {
  const all = new Uint8Array(sizeOf(pieces));
  let at = 0;
  for (const piece of pieces) {
    all.set(piece, at);
    at += piece.length;
  }
  return all;
}

/** @param {Uint8Array[]} pieces */
function sizeOf(pieces) {
  return pieces.reduce((sum, piece) => sum + piece.length, 0);
}

/** @param {Read} read @param {Cost} cost */
async function serve(read, cost) {
  const [file, offset, length, , fresh] = read;
  const fetchedEarly = length === null && early.get(file);
  if (fetchedEarly) {
    early.delete(file);
    return fetchedEarly;
  }
  const key = `${offset} ${length} ${fresh} ${file}`;
  const begun = inFlight.get(key);
  if (begun) return begun;
  const reading = Promise.resolve(readFromSource(read));
  inFlight.set(key, reading);
  const reply = await reading;
  inFlight.delete(key);
  cost.requests++;
  cost.bytes += sizeOf(reply.pieces);
  return reply;
}

/** Chromium fails requests once a few thousand are open. @param {Read[]} reads @param {Cost} cost @param {number} id */
async function serveAll(reads, cost, id) {
  /** @type {Reply[]} */
  const replies = [];
  let next = 0;
  const lane = async () => {
    for (let at = next++; at < reads.length && running.has(id); at = next++) replies[at] = await serve(reads[at], cost);
  };
  await Promise.all(reads.slice(0, MOST_OPEN_READS).map(lane));
  return replies;
}

/** What was read ahead for a question counts towards its cost. @param {Job} job @param {string} text */
function costSoFar(job, text) {
  const cost = costsAhead.get(text) ?? { bytes: 0, requests: 0 };
  if (job === "warm" || job === "peek") costsAhead.set(text, cost);
  if (job === "view") costsAhead.clear();
  return job === "suggest" ? { bytes: 0, requests: 0 } : cost;
}

/** Takes these reads out of the budget, if they fit it. @param {Read[]} reads */
function spendOnPeek(reads) {
  const total = { bytes: 0, requests: reads.length };
  for (const [, , length, most] of reads) total.bytes += length ?? most;
  if (total.bytes + peeked.bytes > PEEK_BUDGET.bytes) return false;
  if (total.requests + peeked.requests > PEEK_BUDGET.requests) return false;
  peeked = { bytes: peeked.bytes + total.bytes, requests: peeked.requests + total.requests };
  return true;
}

/** Each step of Python's is a letter and a text: R for reads, P for a piece of a download, D for done.
 * @param {number} id @param {Job} job @param {string} text */
async function run(id, job, text) {
  running.add(id);
  const python = await bridge;
  const cost = costSoFar(job, text);
  if (job === "view") peeked = { bytes: 0, requests: 0 };
  try {
    if (!running.has(id)) return;
    let step = python.begin(id, job, text);
    while (step[0] !== "D") {
      /** @type {Read[]} */
      const reads = step[0] === "R" ? JSON.parse(step.slice(1)) : [];
      if (job === "peek" && !spendOnPeek(reads)) return tell({ id, json: "null", cost });
      if (step[0] === "P") tell({ id, piece: step.slice(1) });
      const replies = await serveAll(reads, cost, id);
      if (job === "export") await new Promise((resolve) => setTimeout(resolve));
      if (!running.has(id)) return;
      const facts = replies.map(({ status, pieces, headers, failure }) => [status, sizeOf(pieces), headers, failure]);
      step = python.resume(id, JSON.stringify(facts), joined(replies.flatMap(({ pieces }) => pieces)));
    }
    tell({ id, json: step.slice(1), cost });
  } catch (error) {
    const { message, pyodide_fatal_error: isFatal } = /** @type {Error & { pyodide_fatal_error?: true }} */ (error);
    if (isFatal) tell({ fatal: `Python stopped, perhaps for lack of memory: ${message}` });
    else tell({ id, failure: `The question failed, which is a fault of wholinks: ${message}` });
  } finally {
    running.delete(id);
    python.forget(id);
  }
}

/** @param {Start} start */
async function boot(start) {
  if (start.site) fetchBootData(start.site).catch(() => {});
  tell({ progress: 0 });
  const python = await startPython(start, (progress) => tell({ progress }));
  if (!start.isViewer) python.open_site(start.site ?? "");
  tell({ progress: 1 });
  return python;
}

addEventListener("message", async (/** @type {MessageEvent<ToWorker>} */ { data: message }) => {
  if ("start" in message) {
    const { embedded } = message.start;
    if (embedded) readFromSource = (read) => readFromPage(embedded, read);
    bridge = boot(message.start).catch((error) => {
      tell({ fatal: error.message });
      return new Promise(() => {});
    });
  } else if ("snapshot" in message) {
    const python = await bridge;
    const { name, embedded } = message.snapshot;
    inFlight.clear();
    readFromSource = embedded ? (read) => readFromPage(embedded, read) : readFromZip;
    python.open_site(embedded ? "" : name, !embedded);
  } else if ("cancel" in message) {
    running.delete(message.cancel);
  } else {
    run(message.id, message.job, message.text);
  }
});
