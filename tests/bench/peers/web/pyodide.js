// Stock Pyodide's start, to its first result.

import { mount } from "./page.js";

mount(async () => {
  const { loadPyodide } = await import(new URL("pyodide/pyodide.mjs", location.href).href);
  return [[(await loadPyodide()).runPython("1 + 1"), "pyodide"]];
});
