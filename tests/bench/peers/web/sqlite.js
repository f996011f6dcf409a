import { createDbWorker } from "sql.js-httpvfs";
import { keyOf, mount, PAGE, parameters } from "./page.js";

const FLAT = `SELECT rank, source FROM links WHERE target = ? ORDER BY rank LIMIT ${PAGE}`;
const NORMALISED = `SELECT source, name FROM links CROSS JOIN hosts ON id = source
  WHERE target = (SELECT id FROM hosts WHERE name = ?) ORDER BY source LIMIT ${PAGE}`;

const beside = (name) => new URL(name, location.href).href;
const config = { serverMode: "full", url: parameters.get("file"), requestChunkSize: Number(parameters.get("page")) };
const opened = createDbWorker([{ from: "inline", config }], beside("sqlite.worker.js"), beside("sql-wasm.wasm"));

mount(async (host) => {
  const { db } = await opened;
  const [found] = await (parameters.has("flat") ? db.exec(FLAT, [keyOf(host)]) : db.exec(NORMALISED, [host]));
  return found?.values ?? [];
});
