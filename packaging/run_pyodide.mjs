// node run_pyodide.mjs PYODIDE STDLIB SCRIPT INPUT OUTPUT: runs a Python script that turns /input into /output.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

// Node would print the failing line, which is all of Pyodide.
process.on("uncaughtException", (error) => {
  console.error(error);
  process.exit(1);
});

const [folder, stdLibURL, script, input, output] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(folder, "pyodide.mjs")).href);
const pyodide = await loadPyodide({ stdLibURL, env: { PYTHONHASHSEED: "0", PYTHONNODEBUGRANGES: "1" } });
pyodide.FS.writeFile("/input", readFileSync(input));
pyodide.FS.writeFile("/home/pyodide/script.py", readFileSync(script));
pyodide.pyimport("script");
writeFileSync(output, pyodide.FS.readFile("/output"));
