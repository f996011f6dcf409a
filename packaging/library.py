"""Cuts Pyodide's standard library down to what the page imports, and compiles Python to Pyodide's bytecode."""

import ast
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from stand_ins import STAND_INS

HERE = Path(__file__).parent

# The library imports these only when they are first used, so no import statement of ours names them.
LOADED_LATE = [
    *("annotationlib", "copyreg", "heapq", "unicodedata", "warnings"),
    *(f"encodings.{codec}" for codec in ("ascii", "cp437", "latin_1", "punycode", "utf_8_sig")),
]


def library_imports(sources: Iterable[bytes]) -> list[str]:
    """The modules of the standard library that these sources import, at any depth of nesting."""
    names = set(LOADED_LATE)
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add("compression.zstd" if node.module == "compression" else node.module)
    return sorted(name for name in names if name.partition(".")[0] in sys.stdlib_module_names)


def trimmed_library(pyodide: Path, imports: list[str]) -> dict[str, bytes]:
    """The source of each file that Pyodide loads when it starts and then imports these modules."""
    with tempfile.TemporaryDirectory() as scratch:
        whole = _read_archive(pyodide / "python_stdlib.zip") | {
            name: source.encode() for name, source in STAND_INS.items()
        }
        library, wanted = Path(scratch, "library.zip"), Path(scratch, "imports")
        _write_archive(library, whole)
        wanted.write_text(" ".join(imports))
        loaded = _run_in_pyodide(pyodide, library, "trace_imports.py", wanted).read_text().split()
    return {name: whole[name] for name in loaded}


def bytecode(pyodide: Path, sources: Mapping[str, bytes]) -> dict[str, bytes]:
    """Without docstrings or column numbers. Pyodide does it, since bytecode belongs to one version of Python."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "sources.zip")
        _write_archive(archive, sources)
        return _read_archive(_run_in_pyodide(pyodide, pyodide / "python_stdlib.zip", "compile_archive.py", archive))


def _run_in_pyodide(pyodide: Path, library: Path, script: str, given: Path) -> Path:
    result = given.with_name("output")
    node = shutil.which("node") or "node"
    subprocess.run([node, HERE / "run_pyodide.mjs", pyodide, library, HERE / script, given, result], check=True)
    return result


def _read_archive(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def _write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
