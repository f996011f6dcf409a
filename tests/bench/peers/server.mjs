// A static host on 127.0.0.1, behind a line with a delay for each request and one rate for all.
// node server.mjs FOLDER MILLISECONDS MEGABITS [PEM]. With a key and certificate it speaks HTTP/2.
// It prints its port. For each line on standard input it prints the traffic since the last one.

import { openSync, readFileSync, readSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const [folder, delay, megabits, pem] = process.argv.slice(2);
const bytesAMillisecond = Number(megabits) * 125;
const PIECE = bytesAMillisecond ? 1 << 14 : 1 << 20;
// Timers fire late. The line may make up for that much.
const TIMER_SLACK_MS = 1;
const COMPRESSIBLE = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

const files = new Map();
let traffic = { requests: 0, bytes: 0, data: 0 };
let lineFreeAt = 0;

function fileAt(path) {
  if (!files.has(path)) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    const type = COMPRESSIBLE[extname(path)];
    const gzipped = type && bytesAMillisecond ? gzipSync(readFileSync(path)) : undefined;
    files.set(path, { descriptor: openSync(path), size: stats.size, modified: stats.mtimeMs, type, gzipped });
  }
  return files.get(path);
}

async function takeTurn(size) {
  if (!bytesAMillisecond) return;
  lineFreeAt = Math.max(lineFreeAt, performance.now() - TIMER_SLACK_MS) + size / bytesAMillisecond;
  const wait = lineFreeAt - performance.now();
  if (wait > 0.5) await sleep(wait);
}

async function respond(request, response) {
  const counted = traffic;
  counted.requests++;
  let isClosed = false;
  const closed = new Promise((resolve) => response.once("close", resolve)).then(() => {
    isClosed = true;
  });
  if (Number(delay)) await sleep(Number(delay));
  const name = new URL(request.url, "http://127.0.0.1").pathname;
  const file = fileAt(join(folder, name));
  if (!file) return response.writeHead(404).end();
  const range = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? "");
  const gzipped = !range && request.headers["accept-encoding"]?.includes("gzip") ? file.gzipped : undefined;
  const start = Number(range?.[1] ?? 0);
  const stop = gzipped?.length ?? Math.min(file.size, range?.[2] ? Number(range[2]) + 1 : file.size);
  response.writeHead(range ? 206 : 200, {
    "content-type": file.type ?? "application/octet-stream",
    "content-length": stop - start,
    "accept-ranges": "bytes",
    "cache-control": "max-age=600",
    "last-modified": new Date(file.modified).toUTCString(),
    etag: `"${file.size}-${file.modified}"`,
    ...(range && { "content-range": `bytes ${start}-${stop - 1}/${file.size}` }),
    ...(gzipped && { "content-encoding": "gzip" }),
  });
  for (let at = start; at < stop && request.method === "GET" && !isClosed; at += PIECE) {
    const piece = gzipped?.subarray(at, at + PIECE) ?? Buffer.allocUnsafe(Math.min(PIECE, stop - at));
    if (!gzipped) readSync(file.descriptor, piece, 0, piece.length, at);
    await takeTurn(piece.length);
    counted.bytes += piece.length;
    if (/\/data\/|\.(sqlite|parquet)$/.test(name)) counted.data += piece.length;
    if (at + PIECE >= stop) return response.end(piece);
    await Promise.race([closed, new Promise((resolve) => response.write(piece, resolve))]);
  }
  response.end();
}

function handle(request, response) {
  respond(request, response).catch((error) => response.destroy(error));
}

const server = pem
  ? createSecureServer({ key: readFileSync(pem), cert: readFileSync(pem), maxSessionMemory: 256 }, handle)
  : createServer({ keepAliveTimeout: 600_000 }, handle);
server.on("connection", (socket) => socket.setNoDelay(true));
server.listen({ host: "127.0.0.1", port: 0, backlog: 1024 }, () => console.log(server.address().port));

createInterface(process.stdin)
  .on("line", () => {
    console.log(JSON.stringify(traffic));
    traffic = { requests: 0, bytes: 0, data: 0 };
  })
  .on("close", () => process.exit());
