// Starts Pyodide from gzipped files, so that neither the host's compression nor its MIME types matter.

import { embeddedFile, fetchWatched } from "./bytes.js";

const RUNTIME_BYTES = 4.3e6;
const RUNTIME_STALL_SECONDS = 8;
const RUNTIME_ATTEMPTS = 3;
const NOWHERE = "https://runtime.invalid/";
const EMPTY_MODULE = new Uint8Array([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);

/** Resolves to the Python module that the page talks to.
 * @param {Start} start @param {(fraction: number) => void} onProgress @returns {Promise<any>} */
export async function startPython(start, onProgress) {
  try {
    new WebAssembly.Module(EMPTY_MODULE);
  } catch {
    throw new Error(
      "The host's content security policy forbids WebAssembly. Its owner must add 'wasm-unsafe-eval' to script-src.",
    );
  }
  let loaded = 0;
  /** @param {number} bytes */
  const count = (bytes) => {
    loaded += bytes;
    onProgress(0.85 * Math.min(loaded / RUNTIME_BYTES, 1));
  };
  /** @param {string} name */
  const bytesOf = (name) => inflate(start, name, count, (file) => file.arrayBuffer());
  /** @param {string} name */
  const script = async (name) => {
    const source = await bytesOf(`${name}.bin`);
    // A host's policy may forbid blob: scripts, and WebKit cannot read a blob in a page from disk.
    return import(URL.createObjectURL(new Blob([source], { type: "text/javascript" }))).catch(() => {
      if (start.runtime) return import(`${start.runtime}${name}.js`);
      return import(`data:text/javascript,${encodeURIComponent(new TextDecoder().decode(source))}`);
    });
  };
  // The scripts set themselves up while the large files are still on their way.
  const scripts = Promise.all([script("loader"), script("engine")]);
  const module = inflate(start, "python.bin", count, (file) => WebAssembly.compileStreaming(file));
  const [library, reader] = ["library.bin", "reader.bin"].map(bytesOf);
  const loading = withFilesAtHand(module, library, async () => {
    const [loader, engine] = await scripts;
    return loader.loadPyodide({
      indexURL: NOWHERE,
      createPyodideModule: engine.default,
      lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
    });
  });
  const [pyodide, archive] = await Promise.all([loading, reader, module, library]);
  pyodide.FS.writeFile("/reader.zip", new Uint8Array(archive));
  pyodide.pyimport("sys").path.append("/reader.zip");
  return pyodide.pyimport("wholinks.page.bridge");
}

/** Pyodide insists on fetching its two large files, and never settles if the WebAssembly fails. So both are handed to it.
 * @param {Promise<WebAssembly.Module>} module @param {Promise<ArrayBuffer>} library @param {() => Promise<any>} load */
async function withFilesAtHand(module, library, load) {
  const { fetch } = globalThis;
  const { instantiateStreaming } = WebAssembly;
  try {
    return await new Promise((resolve, reject) => {
      globalThis.fetch = async (url, options) => {
        if (!String(url).startsWith(NOWHERE)) return fetch(url, options);
        return new Response(String(url).endsWith(".zip") ? await library : null);
      };
      WebAssembly.instantiateStreaming = async (_, imports) => {
        const instance = WebAssembly.instantiate(await module, imports);
        instance.catch(reject);
        return { module: await module, instance: await instance };
      };
      load().then(resolve, reject);
    });
  } finally {
    globalThis.fetch = fetch;
    WebAssembly.instantiateStreaming = instantiateStreaming;
  }
}

/** Reads one file of the runtime. The reader, which retries for the data, is not running yet.
 * @template T @param {Start} start @param {string} name @param {(bytes: number) => void} count
 * @param {(file: Response) => Promise<T>} consume @returns {Promise<T>} */
async function inflate(start, name, count, consume) {
  const url = `${start.runtime ?? "runtime/"}${name}`;
  for (let attempt = 1; ; attempt++) {
    let cause = "";
    try {
      const { status, body } = start.embedded
        ? { status: 200, body: new Response(embeddedFile(start.embedded, url)).body }
        : await fetchAsStream(url, attempt > 1, count, name === "python.bin" ? start.python : undefined);
      cause = status === 200 ? "is damaged, cut short, or another file" : `was answered with HTTP ${status}`;
      if (status !== 200 || !body) throw new Error(cause);
      const inflated = body.pipeThrough(new DecompressionStream("gzip"));
      return await consume(new Response(inflated, { headers: { "Content-Type": "application/wasm" } }));
    } catch (error) {
      const { name: kind, message } = /** @type {Error} */ (error);
      if (kind === "CompileError") throw new Error(`This browser cannot run Python's WebAssembly: ${message}`);
      if (kind === "TimeoutError") cause = "timed out";
      if (start.embedded) throw new Error(`The file is damaged: ${url} in it cannot be read. Download it again.`);
      if (attempt === RUNTIME_ATTEMPTS) {
        if (!cause) throw new Error(`The network is down, or the site's host does not answer: ${url} did not come.`);
        throw new Error(`The runtime file ${url} ${cause}. If the site has just been rebuilt, reload the page.`);
      }
      await new Promise((resolve) => setTimeout(resolve, 400 * attempt));
    }
  }
}

/** @param {string} url @param {boolean} fresh @param {(bytes: number) => void} count
 * @param {MessagePort} [relay] Serves for the first try. */
async function fetchAsStream(url, fresh, count, relay) {
  const { response, next, stop } = await fetchWatched(
    url,
    { cache: fresh ? "reload" : "force-cache" },
    RUNTIME_STALL_SECONDS,
    fresh ? undefined : relay,
  );
  const body = new ReadableStream({
    async pull(stream) {
      const piece = await next();
      if (!piece) return stream.close();
      count(piece.length);
      stream.enqueue(piece);
    },
    cancel: stop,
  });
  return { status: response.status, body };
}
