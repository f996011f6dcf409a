"""Runs in Pyodide: compiles the ZIP /input to a ZIP of bytecode, where the building Python is too old to."""

import py_compile
import zipfile
from pathlib import Path

with zipfile.ZipFile("/input") as sources, zipfile.ZipFile("/output", "w") as compiled:
    for name in sources.namelist():
        Path("/module.py").write_bytes(sources.read(name))
        py_compile.compile("/module.py", "/module.pyc", name, True, 2, py_compile.PycInvalidationMode.CHECKED_HASH)
        compiled.writestr(name + "c", Path("/module.pyc").read_bytes())
